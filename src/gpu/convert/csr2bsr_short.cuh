// The path of csr2bsr.cu for block rows that fit in a batch.
#pragma once

#include "gpu/convert/csr2bsr_plan.cuh"

namespace trivet::gpu::blocking {

constexpr int most_rows = 1024, most_block_size = 1 << 16;
constexpr unsigned no_key = ~0U;

/// Each block row has two slots for each of its entries. The launch that counts has only the table.
struct hash_memory {
    unsigned table[2 * capacity];
    /// The distinct keys by block row, and the block row and the slot of each.
    unsigned keys[capacity], owners[capacity];
};
static_assert(sizeof(hash_memory::table) <= count_bytes && sizeof(hash_memory) <= fill_bytes);

/// Block rows `begin` to `end` of a group, which have `per` of the `starts` each, and this thread's entries among
/// theirs.
template <class I>
struct batch {
    const I* starts;
    int begin, end, per;
    I origin = starts[begin * per];
    int count = static_cast<int>(starts[end * per] - origin);
    int rounds = core::ceil_div(count, threads);
    int warp_first = warp_index() * rounds * warp_size;

    __device__ int entry(int i) const { return warp_first + i * warp_size + lane_index(); }
    __device__ bool has(int i) const { return i < rounds && entry(i) < count; }
    __device__ int start_of(int block_row) const { return static_cast<int>(starts[block_row * per] - origin); }

    __device__ void find_rows(int (&rows)[items]) const {
        const auto offset = [&](int e) { return origin + min(e, count - 1); };
        gpu::find_rows(
            starts, begin * per, end * per - 1, offset(warp_first), offset(warp_first + rounds * warp_size - 1),
            [&](int i) { return offset(entry(i)); }, rows);
    }
};

__device__ inline void fill_shared(int bytes, unsigned word) {
    for (int u = static_cast<int>(threadIdx.x); u * 16 < bytes; u += threads)
        dynamic_shared<uint4>()[u] = {word, word, word, word};
}

/// Finds or makes the slot of each of this thread's keys, among those of its block row. Returns a bit for each that it
/// made.
template <class I>
__device__ unsigned insert(const batch<I>& b, const int (&block_rows)[items], const unsigned (&keys)[items],
                           int (&slots)[items]) {
    unsigned* table = dynamic_shared<hash_memory>()->table;
    unsigned made = 0, left = 0;
    const auto slot_of = [&](int block_row, unsigned hash) {
        const int low = 2 * b.start_of(block_row), high = 2 * b.start_of(block_row + 1);
        return low + static_cast<int>(__umulhi(hash, high - low));
    };
#pragma unroll
    for (int i = 0; i < items; ++i) {
        slots[i] = slot_of(block_rows[i], keys[i] * golden_ratio);
        const unsigned held = b.has(i) ? atomicCAS(&table[slots[i]], no_key, keys[i]) : keys[i];
        made |= unsigned{held == no_key} << i;
        left |= unsigned{held != no_key && held != keys[i]} << i;
    }
    // A warp waits for its longest search. So a lane goes on to its next key without the others, and each try hashes
    // afresh, with a generator of full period, since clusters would lengthen the searches.
    for (unsigned tries = 0, hash = 0; left != 0;) {
        const unsigned bit = left & -left;
        unsigned key = 0;
        int block_row = 0;
#pragma unroll
        for (int i = 0; i < items; ++i)
            if (bit >> i & 1) key = keys[i], block_row = block_rows[i];
        hash = (tries++ == 0 ? key * golden_ratio : hash) * golden_ratio + 1;
        const int slot = slot_of(block_row, hash);
        const unsigned held = atomicCAS(&table[slot], no_key, key);
#pragma unroll
        for (int i = 0; i < items; ++i)
            if (bit >> i & 1) slots[i] = slot;
        if (held == no_key) made |= bit;
        if (held == no_key || held == key) left ^= bit, tries = 0;
    }
    return made;
}

template <class I>
__device__ void count_batch(const layout_plan<I>& plan, const batch<I>& b, int* counts) {
    const I* indices = plan.a.indices + (b.origin - plan.a.base);
    I columns[items];
#pragma unroll
    for (int i = 0; i < items; ++i) columns[i] = b.has(i) ? indices[b.entry(i)] : 1;
    fill_shared(2 * b.count * sizeof(unsigned), no_key);
    int rows[items];
    b.find_rows(rows);
    unsigned keys[items];
    int slots[items];
#pragma unroll
    for (int i = 0; i < items; ++i) keys[i] = plan.by_width(columns[i] - plan.a.base);
    __syncthreads();
    const unsigned made = insert(b, rows, keys, slots);
#pragma unroll
    for (int i = 0; i < items; ++i)
        if (made >> i & 1) atomicAdd(&counts[rows[i]], 1);
}

/// Counting the smaller keys of a block row costs more than sorting, if it has more than this many.
constexpr int most_counted = 128;

/// Orders the first `count` keys by block row and then by size, with a bitonic network whose runs all ascend.
__device__ inline void sort_keys(int count) {
    hash_memory& memory = *dynamic_shared<hash_memory>();
    const auto order_of = [&](int u) { return std::uint64_t{memory.owners[u] >> 16} << 32 | memory.keys[u]; };
    for (int run = 2; run < 2 * count; run *= 2)
        for (int gap = run / 2; gap > 0; gap /= 2) {
            for (int pair = static_cast<int>(threadIdx.x);; pair += threads) {
                const int low = 2 * pair - (pair & (gap - 1)), high = low ^ (2 * gap == run ? run - 1 : gap);
                if (low >= count) break;
                if (high >= count || order_of(low) < order_of(high)) continue;
                const unsigned key = memory.keys[low], owner = memory.owners[low];
                memory.keys[low] = memory.keys[high], memory.owners[low] = memory.owners[high];
                memory.keys[high] = key, memory.owners[high] = owner;
            }
            __syncthreads();
        }
}

/// Writes the batch's block columns in order, and leaves in each slot of the table the number of its block.
template <class I>
__device__ void rank_keys(const batch<I>& b, const I* firsts, bool sorts, I* indices, int base) {
    hash_memory& memory = *dynamic_shared<hash_memory>();
    const I origin = firsts[b.begin];
    if (sorts) sort_keys(static_cast<int>(firsts[b.end] - origin));
    for (int u = static_cast<int>(threadIdx.x); u < firsts[b.end] - origin; u += threads) {
        const unsigned key = memory.keys[u], block_row = memory.owners[u] >> 16, slot = memory.owners[u] & 0xffff;
        const auto begin = static_cast<int>(firsts[block_row] - origin),
                   end = static_cast<int>(firsts[block_row + 1] - origin);
        int rank = sorts ? u : begin;
#pragma unroll 4
        for (int other = sorts ? end : begin; other < end; ++other) rank += memory.keys[other] < key;
        memory.table[slot] = rank;
        indices[origin - base + rank] = static_cast<I>(key) + base;
    }
}

/// Moves `bytes` from `shift` bytes into shared memory to `to`, which has the same alignment, and leaves zeros.
__device__ inline void flush(unsigned char* to, int shift, int bytes) {
    const auto move = [&]<class Word>(int at, Word zero) {
        Word& held = *reinterpret_cast<Word*>(dynamic_shared<unsigned char>() + at);
        *reinterpret_cast<Word*>(to + (at - shift)) = held;
        held = zero;
    };
    const int end = shift + bytes;
#pragma unroll 2
    for (int at = static_cast<int>(threadIdx.x) * 16; at < end; at += threads * 16) {
        if (at >= shift && at + 16 <= end)
            move(at, uint4{});
        else
            for (int word = max(at, shift); word < min(at + 16, end); word += 4) move(word, 0U);
    }
}

/// Combines the entries whose places lie in a chunk. In each round, the earliest one left at each place takes its turn.
template <class V, class I>
__device__ void combine_chunk(const batch<I>& b, const unsigned (&places)[items], const V (&values)[items],
                              unsigned length, duplicates rule, V* chunk, int* turns) {
    unsigned left = 0;
#pragma unroll
    for (int i = 0; i < items; ++i) left |= unsigned{places[i] < length} << i;
    const auto each_left = [&](auto body) {
#pragma unroll
        for (int i = 0; i < items; ++i)
            if (left >> i & 1) body(i);
    };
    bool first_round = true;
    do {
        each_left([&](int i) { atomicExch(&turns[places[i]], capacity); });
        __syncthreads();
        each_left([&](int i) { atomicMin(&turns[places[i]], b.entry(i)); });
        __syncthreads();
        each_left([&](int i) {
            if (turns[places[i]] != b.entry(i)) return;
            chunk[places[i]] = first_round ? values[i] : core::combine(chunk[places[i]], values[i], rule);
            left ^= 1U << i;
        });
        first_round = false;
    } while (__syncthreads_or(left != 0));
}

/// Writes `total` values to `out`, a chunk at a time: values[i] at places[i], and zeros.
template <class V, class I>
__device__ void write_values(const batch<I>& b, unsigned (&places)[items], const V (&values)[items], bool ascending,
                             duplicates rule, V* out, int total) {
    constexpr int line = 128, room = fill_bytes - line;
    constexpr int with_turns = room / (sizeof(V) + sizeof(int)) / warp_size * warp_size;
    const int length = ascending ? room / sizeof(V) : with_turns;
    const auto shift = static_cast<int>(reinterpret_cast<std::uintptr_t>(out) % line);
    V* chunk = reinterpret_cast<V*>(dynamic_shared<unsigned char>() + shift);
    fill_shared(shift + min(total, length) * sizeof(V), 0);
    for (int done = 0; done < total; done += length) {
        __syncthreads();
        if (ascending) {
#pragma unroll
            for (int i = 0; i < items; ++i)
                if (places[i] < static_cast<unsigned>(length)) chunk[places[i]] = values[i];
            __syncthreads();
        } else {
            combine_chunk(b, places, values, length, rule, chunk, reinterpret_cast<int*>(chunk + length));
        }
        flush(reinterpret_cast<unsigned char*>(out + done), shift, min(total - done, length) * sizeof(V));
#pragma unroll
        for (int i = 0; i < items; ++i) places[i] -= length;
    }
}

template <class V, class I>
__device__ void fill_batch(const layout_plan<I>& plan, const batch<I>& b, const I* firsts, int* counts, bool sorts,
                           source<V> from, const bsr_view<V, I>& out) {
    const I position = b.origin - plan.a.base;
    const I* indices = plan.a.indices + position;
    I columns[items];
#pragma unroll
    for (int i = 0; i < items; ++i) columns[i] = b.has(i) ? indices[b.entry(i)] : 1;
    for (int e = threadIdx.x * (128 / sizeof(V)); e < b.count; e += threads * (128 / sizeof(V)))
        prefetch(from.values + position + e);
    fill_shared(2 * b.count * sizeof(unsigned), no_key);
    int rows[items];
    b.find_rows(rows);
    __syncthreads();

    hash_memory& memory = *dynamic_shared<hash_memory>();
    unsigned places[items], keys[items];
    int block_rows[items], slots[items];
    bool ascending = true;
#pragma unroll
    for (int i = 0; i < items; ++i) {
        if (b.has(i) && b.starts[rows[i]] != b.origin + b.entry(i)) ascending &= indices[b.entry(i) - 1] < columns[i];
        const I column = columns[i] - plan.a.base, key = plan.by_width(column);
        block_rows[i] = plan.by_height(rows[i]), keys[i] = key;
        places[i] = (rows[i] - block_rows[i] * plan.block.rows) * from.row_stride +
                    static_cast<int>(column - key * plan.block.cols) * from.col_stride;
    }
    const unsigned made = insert(b, block_rows, keys, slots);
#pragma unroll
    for (int i = 0; i < items; ++i) {
        places[i] |= slots[i] << 16;
        if (!(made >> i & 1)) continue;
        const int block_row = block_rows[i];
        const auto u = static_cast<int>(firsts[block_row] - firsts[b.begin]) + atomicAdd(&counts[block_row], 1);
        memory.keys[u] = keys[i];
        memory.owners[u] = block_row << 16 | slots[i];
    }
    ascending = __syncthreads_and(ascending);
    rank_keys(b, firsts, sorts, out.indices, out.base);
    V values[items];
#pragma unroll
    for (int i = 0; i < items; ++i) values[i] = b.has(i) ? from.values[position + b.entry(i)] : V{0};
    __syncthreads();

    const int size = plan.block.rows * plan.block.cols;
#pragma unroll
    for (int i = 0; i < items; ++i)
        places[i] = b.has(i) ? memory.table[places[i] >> 16] * size + (places[i] & 0xffff) : ~0U;
    __syncthreads();
    write_values(b, places, values, ascending, from.rule, out.values + std::int64_t{firsts[b.begin] - out.base} * size,
                 static_cast<int>(firsts[b.end] - firsts[b.begin]) * size);
}

/// Converts the block rows of one group, from `first` on, but for the long ones.
template <class I, class Values, class Out>
__device__ void convert_group(const layout_plan<I>& plan, std::int64_t first, Values values, const Out& out) {
    __shared__ I starts[(fills<Values> ? most_rows : threads) + 1], firsts[fills<Values> ? threads + 1 : 1];
    __shared__ int counts[threads];
    const int t = static_cast<int>(threadIdx.x), height = plan.block.rows, per = fills<Values> ? height : 1;
    const auto size = static_cast<int>(min(std::int64_t{plan.group}, plan.block_rows - first));
    for (int r = t; r <= size * per; r += threads)
        starts[r] = plan.start_of(first * height + (fills<Values> ? r : r * height));
    bool sorts = false;
    if constexpr (fills<Values>) {
        for (int r = t; r <= size; r += threads) firsts[r] = out.offsets[first + r];
        const I blocks = t < size ? out.offsets[first + t + 1] - firsts[t] : 0;
        sorts = blocks > most_counted && blocks <= capacity;
    }
    counts[t] = 0;
    sorts = __syncthreads_or(sorts);

    for (int begin = 0; begin < size;) {
        const int end = begin + __syncthreads_count(t >= begin && t < size &&
                                                    starts[(t + 1) * per] - starts[begin * per] <= capacity);
        const batch<I> b{starts, begin, end, per};
        if (b.count > 0) {
            if constexpr (fills<Values>)
                fill_batch(plan, b, firsts, counts, sorts, values, out);
            else
                count_batch(plan, b, counts);
        }
        begin = max(end, begin + 1);
    }
    if constexpr (!fills<Values>) {
        __syncthreads();
        if (t < size && starts[t + 1] - starts[t] <= capacity) out[first + t] = counts[t];
    }
}

}  // namespace trivet::gpu::blocking
