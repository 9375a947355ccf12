#include "cuda/stand_in.hpp"

#include <sanitizer/asan_interface.h>

#include <array>
#include <cstring>
#include <deque>
#include <map>
#include <new>
#include <stdexcept>
#include <utility>

#include "fft/device/module.hpp"

namespace undula::testing {

using namespace fft::cuda;

void require(bool rule_holds, const char* rule) {
  if (!rule_holds) throw std::logic_error(std::string("the stand-in for CUDA requires: ") + rule);
}

namespace {

/// Bytes of all ones are NaN in both precisions.
void spoil(void* memory, Index bytes) { std::memset(memory, 0xff, bytes); }

/// Three queues, whose steps run as late as they can.
class Queues {
 public:
  /// The end of a queue when it had taken `steps` steps.
  struct Point {
    Queue queue = Queue::work;
    Index steps = 0;
  };

  void push(Queue queue, std::function<void()> action) {
    of(queue).waiting.push_back({.action = std::move(action)});
  }
  void hold(Queue queue, Point until) { of(queue).waiting.push_back({.after = until}); }
  Point end(Queue queue) { return {queue, of(queue).done + std::ssize(of(queue).waiting)}; }

  void run_to(Point point) {
    Steps& steps = of(point.queue);
    while (steps.done < point.steps) {
      const Step step = std::move(steps.waiting.front());
      steps.waiting.pop_front();
      ++steps.done;
      run_to(step.after);
      if (step.action) step.action();
    }
  }

  /// Runs the steps that need no other queue to move.
  void run_free(Queue queue) {
    Steps& steps = of(queue);
    while (!steps.waiting.empty()) {
      const Point after = steps.waiting.front().after;
      if (of(after.queue).done < after.steps) return;
      run_to({queue, steps.done + 1});
    }
  }

  void run_all() {
    for (const Queue queue : {Queue::download, Queue::work, Queue::upload}) run_to(end(queue));
  }

 private:
  struct Step {
    std::function<void()> action;
    Point after;
  };
  struct Steps {
    std::deque<Step> waiting;
    Index done = 0;
  };
  Steps& of(Queue queue) { return queues_.at(static_cast<std::size_t>(queue)); }

  std::array<Steps, 3> queues_;
};

class HostEvent : public Event {
 public:
  explicit HostEvent(Queues& queues) : queues_(queues) {}
  void record(Queue queue) override { point_ = queues_.end(queue); }
  void hold(Queue queue) override { queues_.hold(queue, point_); }
  void wait() override { queues_.run_to(point_); }

 private:
  Queues& queues_;
  Queues::Point point_;
};

}  // namespace

class StandIn::Gpu : public Driver, public std::enable_shared_from_this<Gpu> {
 public:
  explicit Gpu(const Settings& settings)
      : settings_(settings),
        properties_{"the stand-in", settings.memory, settings.shared_bytes},
        free_(settings.memory) {}

  const Properties& properties() const override { return properties_; }
  Index free_memory() const override { return free_; }

  std::shared_ptr<void> try_allocate(Memory memory, Index bytes) override {
    const Index charged = memory == Memory::device ? bytes : 0;
    if (charged > free_) return nullptr;
    free_ -= charged;
    ++counts.allocations;
    auto* address = static_cast<std::byte*>(operator new(bytes, std::align_val_t{256}));
    spoil(address, bytes);
    allocations(memory)[address] = bytes;
    ASAN_POISON_MEMORY_REGION(address, charged);
    return {address, [gpu = shared_from_this(), memory, charged](std::byte* held) {
              gpu->queues_.run_all();
              gpu->allocations(memory).erase(held);
              gpu->free_ += charged;
              operator delete(held, std::align_val_t{256});
            }};
  }

  void upload(const void* from, void* to, Index bytes) override {
    require(holds(Memory::pinned, from, bytes) && holds(Memory::device, to, bytes),
            "an upload goes from pinned memory to the device");
    counts.uploaded_bytes += bytes;
    push(Queue::upload, [=, this, earlier = queued_work] {
      counts.overlapping_uploads += finished_work < earlier ? 1 : 0;
      std::memcpy(to, from, bytes);
    });
  }

  void download(const void* from, void* to, Index bytes) override {
    require(holds(Memory::device, from, bytes) && holds(Memory::pinned, to, bytes),
            "a download goes from the device to pinned memory");
    counts.downloaded_bytes += bytes;
    push(Queue::download, [=] { std::memcpy(to, from, bytes); });
  }

  std::unique_ptr<Event> make_event() override { return std::make_unique<HostEvent>(queues_); }

  void launch(const Launch& launch) override {
    ++counts.launches;
    push(Queue::work, host_launch(launch, settings_));
  }

  std::unique_ptr<FftPlan> make_plan(const FftDescription& description) override {
    check_description(description);
    ++counts.plans;
    return std::make_unique<Plan>(*this, description);
  }

  Counts counts;
  Index queued_work = 0;
  Index finished_work = 0;

 private:
  class Plan : public FftPlan {
   public:
    Plan(Gpu& gpu, const FftDescription& fft) : gpu_(gpu), fft_(fft) {}

    /// A lone transform asks for more than a batch, which nothing in cuFFT's manual rules out.
    Index work_bytes() const override {
      return 8 * fft_.length * fft_.rows * (fft_.batch == 1 ? 64 : fft_.batch);
    }

    void execute(const void* input, void* output, fft::Sign sign, void* work_area) override {
      require(gpu_.holds(Memory::device, input, 1) && gpu_.holds(Memory::device, output, 1),
              "cuFFT works on device memory");
      require(gpu_.holds(Memory::device, work_area, work_bytes()), "a large enough work area");
      ++gpu_.counts.transforms;
      gpu_.counts.transformed_lines += fft_.batch;
      gpu_.push(Queue::work, [=, fft = fft_, bytes = work_bytes()] {
        spoil(work_area, bytes);
        host_transform(fft, input, output, sign);
        spoil(work_area, bytes);
      });
    }

   private:
    Gpu& gpu_;
    FftDescription fft_;
  };

  using Allocations = std::map<const std::byte*, Index>;
  Allocations& allocations(Memory memory) { return memory == Memory::device ? device_ : pinned_; }

  bool holds(Memory memory, const void* address, Index bytes) {
    const auto* first = static_cast<const std::byte*>(address);
    auto after = allocations(memory).upper_bound(first);
    if (after == allocations(memory).begin()) return false;
    const auto [start, size] = *--after;
    return first + bytes <= start + size;
  }

  void push(Queue queue, std::function<void()> action) {
    const Index work = queue == Queue::work ? 1 : 0;
    queued_work += work;
    queues_.push(queue, [this, work, action = std::move(action)] {
      for (const auto& [start, size] : device_) ASAN_UNPOISON_MEMORY_REGION(start, size);
      action();
      for (const auto& [start, size] : device_) ASAN_POISON_MEMORY_REGION(start, size);
      finished_work += work;
    });
    if (settings_.contrary && queue != Queue::work) queues_.run_free(queue);
  }

  Settings settings_;
  Properties properties_;
  Index free_;
  Allocations device_;
  Allocations pinned_;
  Queues queues_;
};

StandIn::StandIn(const Settings& settings) : gpu_(std::make_shared<Gpu>(settings)) {
  replace_driver(gpu_);
}

StandIn::~StandIn() { replace_driver(nullptr); }

Driver& StandIn::driver() const { return *gpu_; }

StandIn::Counts StandIn::take_counts() const { return std::exchange(gpu_->counts, {}); }

Index StandIn::waiting_work() const { return gpu_->queued_work - gpu_->finished_work; }

}  // namespace undula::testing
