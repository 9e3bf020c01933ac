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
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kLeastForSlab = SIZE_MAX;  // ASan guards only what comes from the heap
#else
constexpr std::size_t kLeastForSlab = std::size_t{32} << 10;
#endif

std::shared_ptr<char> from_heap(std::size_t bytes) {
  constexpr std::align_val_t kAlignment{kCacheLine};
  return {static_cast<char*>(operator new(bytes, kAlignment)),
          [](char* block) { operator delete(block, kAlignment); }};
}

// Only the pages that are used take memory.
std::shared_ptr<char> huge_pages(std::size_t bytes) {
  const std::size_t mapped = bytes + kHugePage;
  void* block = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  void* start = block;
  std::size_t room = mapped;
  std::align(kHugePage, bytes, start, room);
  madvise(start, bytes, MADV_HUGEPAGE);
  return {static_cast<char*>(start), [=](char*) { munmap(block, mapped); }};
}

}  // namespace

std::shared_ptr<void> PlaneMemory::allocate(std::size_t bytes) {
  std::shared_ptr<char> owner;
  // Planes that start at the same place in a page compete for the same cache sets.
  std::size_t offset = ++planes_ * 11 * kCacheLine % kPage;
  if (bytes < kLeastForSlab) {
    owner = from_heap(bytes);
    offset = 0;
  } else if (bytes >= kHugePage) {
    owner = huge_pages(offset + bytes);
  } else {
    owner = slab_.lock();
    if (owner == nullptr || used_ + offset + bytes > kSlab) {
      slab_ = owner = huge_pages(kSlab);
      used_ = 0;
    }
    offset += used_;
    used_ = (offset + bytes + kPage - 1) / kPage * kPage;
  }
  // This also maps the pages, which would otherwise slow the frame that first uses them.
  return {owner, std::memset(owner.get() + offset, 0, bytes)};
}

}  // namespace rpca
