#include "cpu/memory.h"

#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <new>

namespace rpca {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kPage = 4096;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kSlab = 4 * kHugePage;
constexpr std::size_t kLeastForSlab = std::size_t{32} << 10;
#ifdef __SANITIZE_ADDRESS__
constexpr bool kOnlyHeap = true;  // ASan guards nothing else
#else
constexpr bool kOnlyHeap = false;
#endif

std::shared_ptr<void> from_heap(std::size_t bytes) {
  constexpr std::align_val_t kAlignment{kCacheLine};
  return {std::memset(operator new(bytes, kAlignment), 0, bytes),
          [](void* block) { operator delete(block, kAlignment); }};
}

// Only the pages that are used take memory.
std::shared_ptr<char> map_aligned(std::size_t bytes) {
  const std::size_t mapped = bytes + kHugePage;
  void* block = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  void* start = block;
  std::size_t room = mapped;
  std::align(kHugePage, bytes, start, room);

  return {static_cast<char*>(start), [=](char*) { munmap(block, mapped); }};
}

}  // namespace

std::shared_ptr<void> PlaneMemory::allocate(std::size_t bytes) {
  if (kOnlyHeap || bytes < kLeastForSlab) return from_heap(bytes);
  // Planes that start at the same place in a page compete for the same cache sets.
  std::size_t offset = ++planes_ * 11 * kCacheLine % kPage;
  std::shared_ptr<char> owner;
  if (bytes >= kHugePage) {
    owner = map_aligned(offset + bytes);
  } else {
    owner = slab_.lock();
    if (owner == nullptr || used_ + offset + bytes > kSlab) {
      const bool first = owner == nullptr;
      slab_ = owner = map_aligned(kSlab);
      if (first) madvise(owner.get(), kSlab, MADV_HUGEPAGE);
      used_ = 0;
    }
    offset += used_;
    used_ = (offset + bytes + kPage - 1) / kPage * kPage;
  }
  // This also maps the pages, which would otherwise slow the frame that first uses them.
  void* plane = std::memset(owner.get() + offset, 0, bytes);
  // A virtual machine can take a millisecond over a fresh huge page. So past the first slab the
  // pages start small, and the kernel merges them in the background.
  madvise(owner.get(), offset + bytes, MADV_HUGEPAGE);
  return {owner, plane};
}

}  // namespace rpca
