// Settings by name.
#include "c/handles.hpp"

namespace trivet::c {
namespace {

constexpr arguments setting{"options"};

template <class Enum>
const char* name_at(const std::vector<Enum>& all, int32_t number) {
    return number >= 0 && number < std::ssize(all) ? name_of(all[number]) : nullptr;
}

}  // namespace

extern "C" {

const char* trivet_method_name(int32_t number) { return name_at(krylov_methods(), number); }
const char* trivet_preconditioner_name(int32_t number) { return name_at(preconditioners(), number); }

trivet_status trivet_options_create(trivet_options** options) {
    return guard([&] {
        trivet_options*& result = setting.at(options, "options");
        result = new trivet_options;
    });
}

trivet_status trivet_options_set(trivet_options* options, const char* name, const char* value) {
    return guard([&] {
        trivet_options& o = setting.at(options, "options");
        const std::string_view which = &setting.at(name, "name"), text = &setting.at(value, "value");
        constexpr std::string_view prefix = "factorize_";
        if (!which.starts_with(prefix)) return set_option(o.value, which, text);
        o.direct.lu = o.value.lu;
        set_option(o.direct, which.substr(prefix.size()), text);
        o.value.lu = o.direct.lu;
    });
}

trivet_status trivet_options_set_permutation(trivet_options* options, const int32_t* rows, int64_t count) {
    return guard([&] {
        require(count >= 0, setting.routine, "count is {}", count);
        setting.at(options, "options").permutation.assign(rows, rows ? rows + count : rows);
    });
}

trivet_status trivet_options_set_array(trivet_options* options, const char* name, const trivet_dense* array) {
    return guard([&] {
        solve_options& o = setting.at(options, "options").value;
        const std::string_view which = &setting.at(name, "name");
        any_matrix_view* target = which == "coordinates"      ? &o.amg.coordinates
                                  : which == "near_nullspace" ? &o.amg.near_nullspace
                                  : which == "nullspace"      ? &o.nullspace
                                  : which == "schur_fields"   ? &o.schur.fields
                                                              : nullptr;
        require(target, setting.routine,
                "there is no array '{}'; use coordinates, near_nullspace, nullspace or schur_fields", which);
        any_matrix_view view;
        if (array)
            setting.with_scalar(array->scalar_type,
                                [&]<class T>() { view = setting.dense<const T>(array, array->scalar_type, which); });
        *target = view;
    });
}

trivet_status trivet_options_set_matrix(trivet_options* options, const char* name, const trivet_csr* matrix) {
    return guard([&] {
        solve_options& o = setting.at(options, "options").value;
        const std::string_view which = &setting.at(name, "name");
        require(which == "schur_matrix", setting.routine, "there is no matrix '{}'; use schur_matrix", which);
        any_csr_view view;
        if (matrix) setting.with_types(*matrix, [&]<class T, class I>() { view = view_of<const T, I>(*matrix); });
        o.schur.matrix = view;
    });
}

trivet_status trivet_options_set_progress(trivet_options* options,
                                          int (*progress)(void* data, int64_t iterations, double residual),
                                          void* data) {
    return guard([&] {
        auto& listener = setting.at(options, "options").value.progress;
        listener = nullptr;
        if (progress)
            listener = [=](int64_t iterations, double residual) { return progress(data, iterations, residual) == 0; };
    });
}

trivet_status trivet_options_set_operator(trivet_options* options, const trivet_operator* m) {
    return guard([&] {
        setting.at(options, "options").function = {m ? *m : trivet_operator{}};
        options->precond = {};
    });
}

trivet_status trivet_options_set_precond(trivet_options* options, trivet_precond* m) {
    return guard([&] {
        setting.at(options, "options").precond = m ? m->value : any_preconditioner{};
        options->function = {};
    });
}

void trivet_options_destroy(trivet_options* options) { delete options; }

}  // extern "C"
}  // namespace trivet::c
