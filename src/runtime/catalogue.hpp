// Lists to which source files add themselves as the library is loaded.
#pragma once

#include <algorithm>
#include <any>
#include <vector>

namespace trivet {

/// Functions of different types, such as the instances of one template, at most one of each.
class typed_functions {
public:
    template <class Function>
    void add(Function* function) {
        functions_.emplace_back(function);
    }
    /// Null if there is none.
    template <class Function>
    Function* get() const {
        for (const std::any& held : functions_)
            if (auto* const* function = std::any_cast<Function*>(&held)) return *function;
        return nullptr;
    }

private:
    std::vector<std::any> functions_;
};

/// Entries in the order of their member `kind`.
template <class Entry>
class catalogue {
public:
    using kind_type = decltype(Entry::kind);

    static void add(Entry entry) {
        entries().insert(std::ranges::upper_bound(entries(), entry.kind, {}, &Entry::kind), std::move(entry));
    }
    /// Null if there is none.
    static const Entry* find(kind_type kind) {
        const auto found = std::ranges::find(entries(), kind, &Entry::kind);
        return found == entries().end() ? nullptr : &*found;
    }
    static std::vector<kind_type> kinds() {
        std::vector<kind_type> all;
        for (const Entry& entry : entries()) all.push_back(entry.kind);
        return all;
    }

private:
    static std::vector<Entry>& entries() {
        static std::vector<Entry> all;
        return all;
    }
};

}  // namespace trivet
