#include "gemv.hpp"

#include <fmt/core.h>

#include <random>

#include "trivet/gemv.hpp"

namespace trivet::bench {
namespace {

using wide = std::complex<double>;

struct shape {
    int rows, cols;
    std::string set;
};

const std::vector<shape> shapes = {{4096, 4096, "large"},     {16384, 16384, "large"},   {4'000'000, 4, "large"},
                                   {1'000'000, 30, "large"},  {1'000'000, 100, "large"}, {16, 4'000'000, "large"},
                                   {100, 1'000'000, "large"}, {32, 32, "small"},         {64, 64, "small"},
                                   {128, 128, "small"},       {256, 256, "small"},       {512, 512, "small"},
                                   {1024, 1024, "small"}};

/// Random numbers with a prime period, so that the host knows every one and the device can make them by copying.
class periodic {
public:
    periodic(const context& ctx, types type, std::int64_t count)
        : type_(type), first_(period), memory_(ctx, std::max(count, period) * type.scalar_bytes()) {
        std::mt19937 engine(count);
        std::uniform_real_distribution<float> uniform(-1, 1);
        for (wide& z : first_) z = {uniform(engine), type.is_complex ? uniform(engine) : 0};
        type.with_scalar([&]<class T>() {
            const auto start = io::tabulate<T>(ctx, period, [&](std::int64_t k) { return io::narrow<T>(first_[k]); });
            ctx.copy(memory_.data(), start.data(), start.bytes());
        });
        for (std::int64_t done = period * type.scalar_bytes(); done < memory_.size(); done *= 2)
            ctx.copy(memory_.data() + done, memory_.data(), std::min(done, memory_.size() - done));
    }

    const void* address(std::int64_t k) const { return memory_.data() + k * type_.scalar_bytes(); }
    wide operator[](std::int64_t k) const { return first_[k % period]; }

private:
    static constexpr std::int64_t period = 100'003;
    types type_;
    std::vector<wide> first_;
    buffer<std::byte> memory_;
};

/// Checks that all of y was written, and recomputes evenly spaced entries of it, the first and the last among them.
std::string fault(session& s, const gemv_problem& p, const periodic& a, const periodic& x, int offset) {
    const std::int64_t outputs = p.transposed ? p.cols : p.rows, terms = p.transposed ? p.rows : p.cols;
    const std::int64_t samples = std::clamp<std::int64_t>((1 << 20) / terms, 2, outputs);
    std::vector<wide> found(samples);
    const bool finite = p.type.with_scalar([&]<class T>() {
        const auto* y = static_cast<const T*>(s.on_host(p.y, outputs * sizeof(T)));
        for (std::int64_t n = 0; n < samples; ++n) found[n] = y[n * (outputs - 1) / (samples - 1)];
        return std::all_of(y, y + outputs, [](T value) { return std::isfinite(std::real(value)); });
    });
    if (!finite) return "y is not finite";
    for (std::int64_t n = 0; n < samples; ++n) {
        const std::int64_t i = n * (outputs - 1) / (samples - 1);
        std::complex<long double> sum = 0;
        for (std::int64_t k = 0; k < terms; ++k)
            sum += a[offset + (p.transposed ? k + i * p.ld : i + k * p.ld)] * x[offset + k];
        if (std::abs(found[n] - wide(sum)) > 4 * p.type.epsilon() * static_cast<double>(terms))
            return fmt::format("y[{}] is wrong", i);
    }
    return "";
}

void multiply(const context& ctx, const gemv_problem& p) {
    p.type.with_scalar([&]<class T>() {
        gemv<T>(ctx, p.transposed ? op::transpose : op::none, 1, {static_cast<const T*>(p.a), p.rows, p.cols, p.ld},
                {static_cast<const T*>(p.x), p.transposed ? p.rows : p.cols}, 0,
                {static_cast<T*>(p.y), p.transposed ? p.cols : p.rows});
    });
}

void measure(session& s) {
    const types type = s.options().type;
    std::int64_t elements = 0, longest = 0;
    for (const shape& size : shapes) {
        elements = std::max(elements, std::int64_t{size.rows + 1} * size.cols + 1);
        longest = std::max<std::int64_t>({longest, size.rows + 1, size.cols + 1});
    }
    const periodic a(s.ctx(), type, elements), x(s.ctx(), type, longest);
    buffer<std::byte> y(s.ctx(), longest * type.scalar_bytes());
    for (const shape& size : shapes)
        for (const std::string variant : {"N", "T", "N-offset", "T-offset"}) {
            if (!s.wants(variant)) continue;
            // The view that leaves out the first row of a matrix, and the first element of each vector.
            const int offset = variant.ends_with("offset");
            const gemv_problem p{type,
                                 variant[0] == 'T',
                                 size.rows,
                                 size.cols,
                                 size.rows + offset,
                                 a.address(offset),
                                 x.address(offset),
                                 y.data() + offset * type.scalar_bytes()};
            const double count = static_cast<double>(p.rows) * p.cols;
            s.compare(
                {"gemv", variant, fmt::format("{}x{}", p.rows, p.cols), size.set, type,
                 (count + p.rows + p.cols) * type.scalar_bytes(), count * type.flops_per_term()},
                p, {[&] { s.ctx().fill_bytes(y.data(), 0xff, y.bytes()); }, [&] { return fault(s, p, a, x, offset); }},
                {[&] { multiply(s.ctx(), p); }});
        }
}

const bool added = add_routine({.name = "gemv", .on_its_own = measure});

}  // namespace
}  // namespace trivet::bench
