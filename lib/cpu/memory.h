// Memory for the CPU executor's planes.
#pragma once

#include <cstddef>
#include <memory>

namespace rpca {

// Cuts planes from slabs of huge pages. With small pages each row of a picture misses the TLB.
// A slab is freed with the last of its planes.
class PlaneMemory {
 public:
  PlaneMemory() = default;
  PlaneMemory(const PlaneMemory&) = delete;
  PlaneMemory& operator=(const PlaneMemory&) = delete;

  // Zeroed, and aligned to a cache line.
  std::shared_ptr<void> allocate(std::size_t bytes);

 private:
  std::weak_ptr<char> slab_;  // the one that is being filled
  std::size_t used_ = 0;
  std::size_t planes_ = 0;
};

}  // namespace rpca
