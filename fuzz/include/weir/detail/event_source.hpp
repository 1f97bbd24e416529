// The compiled half of the generators. Nothing in weir::detail is public API.
#pragma once

#include <rapidcheck/Gen.h>
#include <rapidcheck/Random.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "weir/detail/driver.hpp"
#include "weir/random.hpp"
#include "weir/test_topics.hpp"

namespace weir::detail {

struct Draw {
  ChoiceSource& numbers;
  std::uint64_t seed = 0;
  // RapidCheck's, from 0 to 100.
  int size = 0;
};

// While one lives, RapidCheck's generators on this thread take their numbers from `source`.
class TakeNumbers {
 public:
  struct Taken;

  explicit TakeNumbers(ChoiceSource& source);
  ~TakeNumbers();
  TakeNumbers(const TakeNumbers&) = delete;
  TakeNumbers& operator=(const TakeNumbers&) = delete;

 private:
  std::unique_ptr<Taken> taken_;
};

template <class T>
T drawn(const rc::Gen<T>& generator, Draw draw) {
  const TakeNumbers chosen(draw.numbers);
  return generator(rc::Random(draw.seed), draw.size).value();
}

// One topic's generators, bound to its serdes.
using MakeRecord = std::function<InputRecord(Draw key, Draw value)>;

template <class K, class V>
MakeRecord record_maker(const Layouts& layouts, const std::string& topic, const rc::Gen<K>& keys,
                        const rc::Gen<V>& values) {
  const Codecs codecs = codecs_for(layouts, Place::input, topic, TestSerdes<Plain<K>, Plain<V>>());
  return [=](Draw key, Draw value) {
    return encoded(NewRecord<Plain<K>, Plain<V>>{drawn(keys, key), drawn(values, value)}, codecs);
  };
}

}  // namespace weir::detail
