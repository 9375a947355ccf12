#include "io/overlap.hpp"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "engine/array/memory.hpp"
#include "machine/threads.hpp"

namespace undula::io {
namespace {

Index bytes_in(const Array& block) { return engine::dense_bytes(block.shape(), block.type()); }

/// Memory for a block: `spare` if that fits, since new pages cost more than filling them.
Array block_from(Array spare, const Shape& shape, SampleType type) {
  if (spare.shape() == shape && spare.type() == type) return spare;
  spare = {};
  return engine::uninitialised_array(shape, type);
}

/// A queue of blocks, and the thread that hands them to their sinks. One thread may fill it.
class WriteQueue {
 public:
  WriteQueue() = default;
  WriteQueue(const WriteQueue&) = delete;
  WriteQueue& operator=(const WriteQueue&) = delete;
  /// Drops what is still waiting.
  ~WriteQueue() {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
    changed_.notify_all();
  }

  void send(Sink& sink, const Position& first, const Array& samples) {
    const Index bytes = bytes_in(samples);
    if (bytes > largest_overlapped_block) {
      finish();
      sink.write(first, samples);
      return;
    }
    std::unique_lock lock = wait_for_room(bytes);
    Array spare = std::exchange(spare_, {});
    lock.unlock();
    Array copy = block_from(std::move(spare), samples.shape(), samples.type());
    copy.assign(samples);
    lock.lock();
    queue_.push_back({&sink, first, std::move(copy)});
    waiting_bytes_ += bytes;
    changed_.notify_all();
  }

  /// Returns when all is written.
  void finish() { wait_for_room(most_waiting_bytes); }

 private:
  struct Block {
    Sink* sink = nullptr;
    Position first;
    Array samples;
  };

  /// Throws what a sink has thrown.
  std::unique_lock<std::mutex> wait_for_room(Index bytes) {
    constexpr std::size_t most_blocks = 1024;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
      return failure_ || waiting_bytes_ == 0 ||
             (waiting_bytes_ + bytes <= most_waiting_bytes && queue_.size() < most_blocks);
    });
    if (failure_) std::rethrow_exception(failure_);
    return lock;
  }

  void deliver() {
    machine::limit_threads(1);  // The cores belong to the computing.
    std::unique_lock lock(mutex_);
    while (!failure_) {
      changed_.wait(lock, [&] { return is_stopped_ || !queue_.empty(); });
      if (is_stopped_) return;
      Block block = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      std::exception_ptr failure;
      try {
        block.sink->write(block.first, block.samples);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      failure_ = std::move(failure);
      waiting_bytes_ -= bytes_in(block.samples);
      spare_ = std::move(block.samples);
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Block> queue_;
  Index waiting_bytes_ = 0;  ///< Includes the block that is being written.
  Array spare_;
  std::exception_ptr failure_;
  bool is_stopped_ = false;
  /// Last, so that it starts after the rest is made, and is joined before that goes.
  std::jthread thread_{[this] { deliver(); }};
};

class WrittenBehind final : public Destination {
 public:
  explicit WrittenBehind(std::shared_ptr<Destination> inner) : inner_(std::move(inner)) {}

  std::string name() const override { return inner_->name(); }

  std::unique_ptr<Sink> open(const RecordInfo& record) override {
    sinks_.push_back(inner_->open(record));
    if (!queue_) queue_.emplace();
    return std::make_unique<QueuedSink>(*queue_, *sinks_.back());
  }

  void commit(const Report& report) override {
    if (queue_) queue_->finish();
    close_sinks();
    inner_->commit(report);
  }

  void abandon() noexcept override {
    close_sinks();
    inner_->abandon();
  }

 private:
  class QueuedSink final : public Sink {
   public:
    QueuedSink(WriteQueue& queue, Sink& sink) : queue_(&queue), sink_(&sink) {}
    void write(const Position& first, const Array& samples) override {
      queue_->send(*sink_, first, samples);
    }

   private:
    WriteQueue* queue_;
    Sink* sink_;
  };

  void close_sinks() noexcept {
    queue_.reset();
    sinks_.clear();
  }

  std::shared_ptr<Destination> inner_;
  std::vector<std::unique_ptr<Sink>> sinks_;
  std::optional<WriteQueue> queue_;
};

class ReadAhead final : public Source {
 public:
  explicit ReadAhead(Map map) : map_(std::move(map)) {
    const std::lock_guard lock(living().mutex);
    living().sources.insert(this);
  }
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  ~ReadAhead() override {
    const std::lock_guard lock(living().mutex);
    fetch_ = {};
    living().sources.erase(this);
  }

  Shape shape() const override { return map_.shape(); }
  SampleType type() const override { return map_.type(); }
  std::string name() const override { return map_.source().name(); }
  std::optional<Frame> frame() const override { return map_.source().frame(); }
  Index held_bytes() const override { return map_.source().held_bytes(); }

  void read(const Position& first, const Array& into) const override {
    // Plans on several threads may share a map.
    const std::lock_guard lock(mutex_);
    const Block asked{first, into.shape(), into.type()};
    const bool was_expected = expected_ == asked;
    Array fetched;
    if (std::future<Array> fetch = std::move(fetch_); fetch.valid() && was_expected) {
      fetched = fetch.get();
      into.assign(fetched);
    }
    if (fetched.empty()) map_.source().read(first, into);

    // Starting a thread takes as long as reading this much.
    constexpr Index least_bytes = Index{256} << 10;
    expected_ = following(asked);
    if (expected_ && (was_expected || first == Position{}) && bytes_in(into) >= least_bytes &&
        bytes_in(into) <= largest_overlapped_block) {
      start_fetch(*expected_, std::move(fetched));
    }
  }

 private:
  struct Living {
    std::mutex mutex;
    std::set<const ReadAhead*> sources;
  };

  /// A forked child would wait for ever on a thread that it has not inherited, so a fork first
  /// waits for all of them. The list is never destroyed, since a static map may outlive it.
  static Living& living() {
    static Living& all = *[] {
      pthread_atfork(hold_all, release_all, release_all);
      return new Living;
    }();
    return all;
  }

  static void hold_all() {
    living().mutex.lock();
    for (const ReadAhead* source : living().sources) {
      source->mutex_.lock();
      if (source->fetch_.valid()) source->fetch_.wait();
    }
  }

  static void release_all() {
    for (const ReadAhead* source : living().sources) source->mutex_.unlock();
    living().mutex.unlock();
  }

  struct Block {
    Position first;
    Shape count;
    SampleType type;
    bool operator==(const Block&) const = default;
  };

  /// Nothing after the last block.
  std::optional<Block> following(Block block) const {
    const Shape whole = shape();
    for (const Axis axis : plane_axes) {
      if (block.first[axis] == 0) longest_[axis] = block.count[axis];
    }
    for (const Axis axis : plane_axes) {
      Index& first = block.first[axis];
      first = (first + block.count[axis]) % whole[axis];
      block.count[axis] = std::min(longest_[axis], whole[axis] - first);
      if (first > 0) return block;
    }
    return std::nullopt;
  }

  void start_fetch(const Block& block, Array spare) const {
    const Array into = block_from(std::move(spare), block.count, block.type);
    fetch_ = std::async(std::launch::async, [this, first = block.first, into] {
      machine::limit_threads(1);
      map_.source().read(first, into);
      return Array(into);
    });
  }

  Map map_;
  mutable std::mutex mutex_;
  mutable Shape longest_;  ///< The last block along an axis may be shorter than the others.
  mutable std::optional<Block> expected_;
  /// Waits for its thread when it is destroyed.
  mutable std::future<Array> fetch_;
};

}  // namespace

std::shared_ptr<Destination> written_behind(std::shared_ptr<Destination> destination) {
  return std::make_shared<WrittenBehind>(std::move(destination));
}

Map read_ahead(Map map) {
  if (plane_count(map.shape()) == 1) return map;
  return Map(std::make_shared<ReadAhead>(std::move(map)));
}

}  // namespace undula::io
