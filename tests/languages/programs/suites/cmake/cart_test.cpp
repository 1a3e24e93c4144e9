#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <fstream>
#include <stdexcept>

int magnitude(int n) {
    if (n < -1) return -n;
    return n;
}

void refuse(int price) { throw std::runtime_error("too dear"); }

TEST(Cart, HasCTestsFolderAndEnvironment) {
    EXPECT_TRUE(std::ifstream("cart_test.cpp").good());
    EXPECT_STREQ(getenv("CURRENCY"), "EUR");
}

TEST(Cart, ExpectsTrouble) {
    EXPECT_THROW(refuse(1), std::runtime_error);
    EXPECT_NONFATAL_FAILURE(EXPECT_EQ(1, 2), "equality");
    EXPECT_DEATH(abort(), "");
    SUCCEED();
}

TEST(Cart, Skips) { GTEST_SKIP() << "not today"; }

TEST(Cart, DISABLED_Off) { FAIL(); }

TEST(Cart, FailsTwice) {
    int got = magnitude(-1);
    EXPECT_EQ(got, 1);
    ASSERT_GT(got, 0) << "a remark";
}

TEST(Cart, Throws) { refuse(9); }

class Rows : public testing::TestWithParam<int> {};
TEST_P(Rows, ArePositive) { EXPECT_GT(magnitude(GetParam()), 0); }
INSTANTIATE_TEST_SUITE_P(Some, Rows, testing::Values(-5, -1, 2));
