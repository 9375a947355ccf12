#include "cuda/stand_in.hpp"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <array>
#include <cstdlib>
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

void spoil(void* memory, Index bytes) { std::memset(memory, 0xff, bytes); }

namespace {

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

  bool has_passed(Point point) { return of(point.queue).done >= point.steps; }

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
  HostEvent(Queues& queues, std::function<void()> after_wait)
      : queues_(queues), after_wait_(std::move(after_wait)) {}
  void record(Queue queue) override { point_ = queues_.end(queue); }
  void hold(Queue queue) override { queues_.hold(queue, point_); }
  void wait() override {
    queues_.run_to(point_);
    after_wait_();
  }
  bool has_passed() const override { return queues_.has_passed(point_); }

 private:
  Queues& queues_;
  std::function<void()> after_wait_;
  Queues::Point point_;
};

constexpr std::size_t device_alignment = 256;

std::shared_ptr<std::byte> spoilt_memory(Index bytes) {
  auto* address = static_cast<std::byte*>(operator new(bytes, std::align_val_t{device_alignment}));
  spoil(address, bytes);
  return {address,
          [](std::byte* held) { operator delete(held, std::align_val_t{device_alignment}); }};
}

/// The system gives it pages only where it is touched.
std::shared_ptr<std::byte> zero_memory(Index bytes) {
  std::size_t room = bytes + device_alignment;
  const std::shared_ptr<void> whole(std::calloc(room, 1), std::free);
  void* address = whole.get();
  return {whole, static_cast<std::byte*>(std::align(device_alignment, bytes, address, room))};
}

}  // namespace

class StandIn::Card : public Driver, public std::enable_shared_from_this<Card> {
 public:
  Card(const Settings& settings, int number)
      : settings(settings),
        properties_{"the stand-in", settings.memory, settings.shared_bytes, std::to_string(number)},
        free_(settings.memory) {}

  const Properties& properties() const override { return properties_; }
  Index free_memory() const override { return free_; }

  std::shared_ptr<void> try_allocate(Memory memory, Index bytes) override {
    const Index charged = memory == Memory::device ? bytes : 0;
    if (charged > free_) return nullptr;
    free_ -= charged;
    ++counts.allocations;
    const std::shared_ptr<std::byte> owner =
        is_sampling() ? zero_memory(bytes) : spoilt_memory(bytes);
    allocations(memory)[owner.get()] = bytes;
    if (!is_sampling()) ASAN_POISON_MEMORY_REGION(owner.get(), charged);
    return {owner.get(), [gpu = shared_from_this(), owner, memory, charged](std::byte* held) {
              gpu->queues_.run_all();
              gpu->after_wait();
              gpu->allocations(memory).erase(held);
              gpu->free_ += charged;
            }};
  }

  void upload(const void* from, void* to, Index bytes, Queue queue) override {
    require(holds(Memory::pinned, from, bytes) && holds(Memory::device, to, bytes),
            "an upload goes from pinned memory to the device");
    counts.uploaded_bytes += bytes;
    push(queue, [=, this, earlier = queued_work] {
      counts.overlapping_uploads += finished_work < earlier ? 1 : 0;
      std::memcpy(to, from, bytes);
    });
  }

  void download(const void* from, void* to, Index bytes, Queue queue) override {
    require(holds(Memory::device, from, bytes) && holds(Memory::pinned, to, bytes),
            "a download goes from the device to pinned memory");
    counts.downloaded_bytes += bytes;
    push(queue, [=] { std::memcpy(to, from, bytes); });
  }

  std::unique_ptr<Event> make_event() override {
    return std::make_unique<HostEvent>(queues_, [this] { after_wait(); });
  }

  void launch(const Launch& launch) override {
    ++counts.launches;
    const auto is_on_device = [this](const void* address, Index bytes) {
      return holds(Memory::device, address, bytes);
    };
    push(Queue::work, [this, run = host_launch(launch, settings, is_on_device)] {
      const LaunchCounts counted = run();
      if (counted.blocks > 0) counts.kernels.push_back(counted);
    });
  }

  std::unique_ptr<FftPlan> make_plan(const FftDescription& description) override {
    check_description(description);
    ++counts.plans;
    return std::make_unique<Plan>(*this, description);
  }

  bool has(const void* address) { return holds(Memory::device, address, 1); }

  Settings settings;
  Counts counts;
  Index queued_work = 0;
  Index finished_work = 0;

 private:
  class Plan : public FftPlan {
   public:
    Plan(Card& gpu, const FftDescription& fft) : gpu_(gpu), fft_(fft) {}
    ~Plan() override { ++gpu_.counts.waits; }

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
      gpu_.push(Queue::work, [=, fft = fft_, bytes = gpu_.is_sampling() ? 0 : work_bytes()] {
        spoil(work_area, bytes);
        host_transform(fft, input, output, sign);
        spoil(work_area, bytes);
      });
    }

   private:
    Card& gpu_;
    FftDescription fft_;
  };

  bool is_sampling() const { return settings.sampled_blocks > 0; }

  using Allocations = std::map<const std::byte*, Index>;
  Allocations& allocations(Memory memory) { return memory == Memory::device ? device_ : pinned_; }

  bool holds(Memory memory, const void* address, Index bytes) {
    const auto* first = static_cast<const std::byte*>(address);
    auto after = allocations(memory).upper_bound(first);
    if (after == allocations(memory).begin()) return false;
    const auto [start, size] = *--after;
    return first + bytes <= start + size;
  }

  void after_wait() {
    ++counts.waits;
    hide_device_memory(true);
  }

  void hide_device_memory(bool is_hidden) {
    if (is_sampling() || std::exchange(is_hidden_, is_hidden) == is_hidden) return;
    for (const auto& [start, size] : device_) {
      if (is_hidden) ASAN_POISON_MEMORY_REGION(start, size);
      if (!is_hidden) ASAN_UNPOISON_MEMORY_REGION(start, size);
    }
  }

  void push(Queue queue, std::function<void()> action) {
    const Index work = queue == Queue::work ? 1 : 0;
    queued_work += work;
    queues_.push(queue, [this, work, action = std::move(action)] {
      hide_device_memory(false);
      action();
      finished_work += work;
    });
    if (settings.contrary && queue != Queue::work) queues_.run_free(queue);
    hide_device_memory(true);
  }

  Properties properties_;
  Index free_;
  bool is_hidden_ = true;
  Allocations device_;
  Allocations pinned_;
  Queues queues_;
};

class StandIn::Machine : public Runtime {
 public:
  explicit Machine(const Settings& settings) : current_(settings.current) {
    for (int number = 0; number < settings.gpus; ++number) {
      cards.push_back(std::make_shared<Card>(settings, number));
    }
  }

  int count() const override { return static_cast<int>(cards.size()); }
  int current() const override { return current_; }

  int holder_of(const void* address) const override {
    const auto holder =
        std::ranges::find_if(cards, [&](const auto& card) { return card->has(address); });
    require(holder != cards.end(), "an array on a GPU lies in that GPU's memory");
    return static_cast<int>(holder - cards.begin());
  }

  std::shared_ptr<Driver> open(int number) override {
    opened.push_back(number);
    return cards.at(number);
  }

  std::vector<std::shared_ptr<Card>> cards;
  std::vector<int> opened;

 private:
  int current_;
};

StandIn::StandIn(const Settings& settings)
    : machine_(std::make_shared<Machine>(settings)), gpu_(machine_->cards.front()) {
  replace_runtime(machine_);
}

StandIn::~StandIn() { replace_runtime(nullptr); }

std::vector<int> StandIn::opened() const { return machine_->opened; }

void StandIn::watch(bool watches) { gpu_->settings.watches = watches; }

Driver& StandIn::driver() const { return *gpu_; }

StandIn::Counts StandIn::take_counts() const { return std::exchange(gpu_->counts, {}); }

Index StandIn::waiting_work() const { return gpu_->queued_work - gpu_->finished_work; }

}  // namespace undula::testing
