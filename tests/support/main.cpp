// GoogleTest's main. With --skip-status, a run whose tests were all skipped ends with 77, and one of no tests fails.
#include <gmock/gmock.h>

#include <string_view>

int main(int count, char** words) {
    testing::InitGoogleMock(&count, words);
    const int status = RUN_ALL_TESTS();
    if (status != 0 || count < 2 || words[1] != std::string_view("--skip-status")) return status;
    const testing::UnitTest& run = *testing::UnitTest::GetInstance();
    if (run.test_to_run_count() == 0) return 1;
    return run.successful_test_count() == 0 ? 77 : 0;
}
