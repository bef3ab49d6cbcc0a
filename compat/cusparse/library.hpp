// The program's own cuSPARSE. This header may use nothing of C++'s run-time library: see preload.cpp.
#pragma once

#define DISABLE_CUSPARSE_DEPRECATED
#include <cusparse.h>
#include <dlfcn.h>

/// The function that stands in for cuSPARSE's of this name, or null.
extern "C" void* trivet_cusparse_handler(const char* name);

namespace trivet::compat::cusparse {

/// cuSPARSE's own function, or null. A library that is loaded is found by its name, wherever it lies, and though it is
/// outside the global scope, as under Python.
inline void* find_original(const char* name) {
    void* const library = dlopen("libcusparse.so.12", RTLD_LAZY | RTLD_LOCAL);
    return library ? dlsym(library, name) : nullptr;
}

}  // namespace trivet::compat::cusparse
