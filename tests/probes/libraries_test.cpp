#include "probes/libraries.hpp"

#include <gtest/gtest.h>

namespace weir::probes {
namespace {

bool is_users(const std::string& header) {
  return which_are_users({header, "/home/ada/shop/src/orders.cpp"}).front();
}

TEST(Libraries, AProjectsOwnHeadersAreTheUsers) {
  EXPECT_TRUE(is_users("/home/ada/shop/src/orders.hpp"));
  EXPECT_TRUE(is_users("/home/ada/shop/include/shop/rules.hpp"));
  EXPECT_TRUE(is_users("/home/ada/shop/common/money.hpp"));
}

TEST(Libraries, InstalledFetchedAndVendoredHeadersAreNot) {
  EXPECT_FALSE(is_users("/usr/include/boost/any.hpp"));
  EXPECT_FALSE(is_users("/opt/conda/include/absl/container/btree_map.h"));
  EXPECT_FALSE(is_users("/home/ada/include/weir/streams.hpp"));
  EXPECT_FALSE(is_users("/home/ada/shop/build/_deps/absl-src/absl/hash/hash.h"));
  EXPECT_FALSE(is_users("/home/ada/shop/third_party/date/include/date/date.h"));
}

TEST(Libraries, AComparingFunctionIsKnownByItsOwnName) {
  for (const char* name : {"bool std::operator==<int, int>(std::optional<int> const&, int const&)",
                           "bool std::operator< <int, int>(std::optional<int> const&, int const&)",
                           "operator<<int, int>", "operator<=><long, std::ratio<1L, 1L> >",
                           "long const& std::min<long>(long const&, long const&)",
                           "std::set<int, std::less<int> >::contains(int const&) const",
                           "decltype (f((a)<(b))) lib::compare[abi:cxx11](int)"}) {
    EXPECT_TRUE(is_comparing_function(name)) << name;
  }
  for (const char* name :
       {"std::ostream& std::operator<< <char>(std::ostream&, char const*)",
        "testing::Message::operator<<(bool)", "operator<<<int>", "operator<<", "operator>><int>",
        "std::map<int, int>::operator[](int const&)", "lib::find::parse(lib::count)",
        "void lib::sort<lib::compare>()", "??"}) {
    EXPECT_FALSE(is_comparing_function(name)) << name;
  }
}

}  // namespace
}  // namespace weir::probes
