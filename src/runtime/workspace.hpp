#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace trivet::detail {

/// Memory that a caller lends to a context, handed out like a stack. The context's one stream orders its reuse.
class workspace {
public:
    workspace() = default;
    explicit workspace(std::span<std::byte> memory) : memory_(memory) {}

    /// Null if there is no room.
    void* take(std::size_t bytes) {
        constexpr std::size_t alignment = 256;  // as from the GPU's pool
        std::byte* const top = taken_.empty() ? memory_.data() : std::to_address(taken_.back().end());
        void* start = top;
        std::size_t room = std::to_address(memory_.end()) - top;
        if (!std::align(alignment, bytes, start, room)) return nullptr;
        return taken_.emplace_back(static_cast<std::byte*>(start), bytes).data();
    }
    /// Whether `start` came from `take`.
    bool give_back(void* start) noexcept {
        return std::erase_if(taken_, [&](std::span<std::byte> block) { return block.data() == start; }) > 0;
    }

private:
    std::span<std::byte> memory_;
    std::vector<std::span<std::byte>> taken_;
};

}  // namespace trivet::detail
