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
  // bool std::operator< <int>(int)
  EXPECT_TRUE(is_comparing_function("_ZStltIiEbT_"));
  // long const& std::min<long>(long const&, long const&)
  EXPECT_TRUE(is_comparing_function("_ZSt3minIlERKT_S2_S2_"));
  // lib::set<int>::contains(int const&) const [clone .isra.0]
  EXPECT_TRUE(is_comparing_function("_ZNK3lib3setIiE8containsERKi.isra.0"));

  // bool std::operator<< <int>(int)
  EXPECT_FALSE(is_comparing_function("_ZStlsIiEbT_"));
  // lib::find::parse(lib::count)
  EXPECT_FALSE(is_comparing_function("_ZN3lib4find5parseENS_5countE"));
  // void lib::sort<lib::compare>()
  EXPECT_FALSE(is_comparing_function("_ZN3lib4sortINS_7compareEEEvv"));
  EXPECT_FALSE(is_comparing_function("main"));
}

}  // namespace
}  // namespace weir::probes
