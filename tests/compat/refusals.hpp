// Bad arguments, from a table. Whatever is not spoilt is 4: a legal size, and as a pointer one that nobody may follow.
// So a call that reads an input or writes an output before its last check ends the test.
#pragma once

#include <map>
#include <sstream>

#include "compat/support.hpp"

namespace trivet::test {

/// Converts to whichever pointer, integer or enumeration a routine takes.
struct word {
    std::intptr_t bits = 4;

    word() = default;
    word(int value) : bits(value) {}
    word(const void* pointer) : bits(reinterpret_cast<std::intptr_t>(pointer)) {}

    template <class T>
    operator T() const {
        return (T)bits;
    }
};

using named_arguments = std::map<std::string, word>;

/// A library's status for each kind of check: H handle, P pointer, S size, E enumeration, T matrix type, U unsorted.
using status_table = std::map<char, int>;
inline const status_table rocsparse_statuses = {{'H', 1}, {'P', 3}, {'S', 4}, {'E', 7}, {'T', 2}, {'U', 12}};
inline const status_table hipsparse_statuses = {{'H', 3}, {'P', 3}, {'S', 3}, {'E', 3}, {'T', 10}, {'U', 7}};
inline const status_table rocblas_statuses = {{'H', 1}, {'P', 3}, {'S', 4}, {'E', 11}};

/// `checks` lists a routine's checks in their order, as "H:handle S:m S:ld=3 T:descr=1". A check's argument becomes the
/// value after "=", or else a null pointer or -1; T and U change the descriptor that it names. Each check must fail
/// when it alone is provoked, and also when all later ones are.
inline void expect_refusals(const std::string& checks, const status_table& statuses, const named_arguments& legal,
                            const std::function<int(named_arguments&)>& call) {
    std::istringstream stream(checks);
    const std::vector<std::string> list(std::istream_iterator<std::string>(stream), {});
    for (std::size_t first = 0; first < list.size(); ++first)
        for (std::size_t end : {first + 1, list.size()}) {
            named_arguments arguments = legal;
            std::map<std::string, sparse_descr> descriptors;
            while (end-- > first) {
                const std::string& check = list[end];
                const std::size_t equals = check.find('=');
                const std::string name = check.substr(2, equals - 2);
                const int value = equals != std::string::npos          ? std::stoi(check.substr(equals + 1))
                                  : check[0] == 'H' || check[0] == 'P' ? 0
                                                                       : -1;
                if (check[0] == 'T') rocsparse_set_mat_type(descriptors[name], rocsparse_matrix_type(value));
                if (check[0] == 'U') rocsparse_set_mat_storage_mode(descriptors[name], rocsparse_storage_mode_unsorted);
                arguments[name] = check[0] == 'T' || check[0] == 'U' ? word(descriptors[name]) : word(value);
            }
            EXPECT_EQ(call(arguments), statuses.at(list[first][0])) << list[first] << " of " << checks;
        }
}

/// `call` is an expression in which a["name"] is an argument.
#define EXPECT_REFUSALS(checks, statuses, legal, call) \
    expect_refusals(checks, statuses, legal, [&](named_arguments& a) { return static_cast<int>(call); })

}  // namespace trivet::test
