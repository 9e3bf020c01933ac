#include "base/sources.h"

#include <utility>

#include "meta/array_field.h"

namespace rpca::gst {

void Sources::open(Create create) {
  create_ = std::move(create);
  main_.open([&] { return create_(std::nullopt); });
  const std::lock_guard lock(mutex_);
  departed_ = {};
}

void Sources::close() {
  while (!members_.empty()) leave(members_.begin()->first);
  main_.close();
}

Source& Sources::join(guint id) {
  if (const auto known = members_.find(id); known != members_.end()) return *known->second;
  auto source = std::make_shared<Source>(element_, id);
  source->open([&] { return create_(id); });
  const std::lock_guard lock(mutex_);
  return *(members_[id] = std::move(source));
}

void Sources::leave(guint id) {
  const auto member = members_.find(id);
  if (member == members_.end()) return;
  member->second->close();
  const std::lock_guard lock(mutex_);
  departed_.add(member->second->stats().get());
  members_.erase(member);
}

bool Sources::use(const std::function<void(Stream&)>& action) {
  const bool open = main_.use(action);
  for (const std::shared_ptr<Source>& member : members()) member->use(action);
  return open;
}

Owned<GstStructure> Sources::stats() const {
  Owned<GstStructure> stats = main_.stats();
  const std::lock_guard lock(mutex_);
  if (members_.empty() && departed_.frames == 0) return stats;
  Totals totals = departed_;
  totals.add(stats.get());
  set_array(stats.get(), "sources", members_, [&](const auto& member) {
    Owned<GstStructure> own = member.second->stats();
    gst_structure_set(own.get(), "source-id", G_TYPE_UINT, member.first, nullptr);
    totals.add(own.get());
    return own;
  });
  gst_structure_set(
      stats.get(), "frames", G_TYPE_UINT64, totals.frames, "time-per-frame", G_TYPE_DOUBLE,
      totals.frames == 0 ? 0.0 : totals.seconds / static_cast<double>(totals.frames), nullptr);
  return stats;
}

std::vector<std::shared_ptr<Source>> Sources::members() const {
  std::vector<std::shared_ptr<Source>> all;
  const std::lock_guard lock(mutex_);
  all.reserve(members_.size());
  for (const auto& [id, member] : members_) all.push_back(member);
  return all;
}

void Sources::Totals::add(const GstStructure* stats) {
  guint64 count = 0;
  double each = 0;
  gst_structure_get(stats, "frames", G_TYPE_UINT64, &count, "time-per-frame", G_TYPE_DOUBLE, &each,
                    nullptr);
  frames += count;
  seconds += each * static_cast<double>(count);
}

}  // namespace rpca::gst
