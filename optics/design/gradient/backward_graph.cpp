#include "optics/design/gradient/backward_graph.hpp"

#include <algorithm>
#include <utility>

#include "optics/design/gradient/global_phase.hpp"
#include "optics/design/gradient/sink.hpp"

namespace undula::engine {
namespace {

using PlaneTake = std::function<void(const Position& plane, const Array& samples)>;

GradientSink::Take by_planes(PlaneTake take) {
  return [take = std::move(take)](const Position& first, const Array& samples) {
    for_each_plane(first, samples, take);
  };
}

Signal plane_total(const Signal& signal) {
  return sum(signal, {Axis::x, Axis::y, Axis::polarization});
}

/// A term of a signal's cotangent, added up along the axes where the signal repeats.
Signal summed_like(const Signal& signal, const Signal& term) {
  std::vector<Axis> repeated;
  for (const Axis axis : all_axes) {
    if (signal.shape()[axis] == 1) repeated.push_back(axis);
  }
  const Signal total = broadcast_to(sum(term, repeated), signal.shape());
  return signal.is_real() ? total : as_complex(total);
}

/// Re Σ conj(first)·second, of dense complex128 arrays.
double real_dot(const Array& first, const Array& second) {
  const auto* ones = first.data<const Complex>();
  const auto* others = second.data<const Complex>();
  double total = 0;
  for (Index number = 0; number < sample_count(first.shape()); ++number) {
    total +=
        ones[number].real() * others[number].real() + ones[number].imag() * others[number].imag();
  }
  return total;
}

std::vector<Signal> seeded_outputs(const std::vector<BackwardPass::Seed>& seeds) {
  std::vector<Signal> outputs(seeds.size());
  std::ranges::transform(seeds, outputs.begin(), &BackwardPass::Seed::output);
  return outputs;
}

class BackwardGraph {
 public:
  BackwardGraph(Linearised& graph, std::vector<BackwardPass::Seed> seeds, Gradients& gradients,
                BackwardOptions options)
      : graph_(graph),
        gradients_(gradients),
        options_(std::move(options)),
        outputs_(seeded_outputs(seeds)),
        pass_(
            graph.lowered.lowering, std::move(seeds),
            [this](const Signal& signal) {
              return varied_map(signal).given() || graph_.dependences.contains(&signal.node());
            },
            options_.budget) {}

  void build() {
    for (const Signal& factor : idle_factors(outputs_)) pass_.rules().ignore_phase_of(factor);
    if (!options_.in_run.empty()) leave_computed_maps_to_host();
    pass_.build([this](const Signal& signal, const Signal& cotangent) {
      if (const Map map = varied_map(signal); map.given()) to_map(map, signal, cotangent);
      const auto dependence = graph_.dependences.find(&signal.node());
      if (dependence != graph_.dependences.end()) to_numbers(dependence->second, signal, cotangent);
    });
    std::vector<std::string> names;
    names.reserve(totals_.size());
    for (const auto& [name, total] : totals_) names.push_back(name);
    gradients_.place(names, options_.device);
    for (const auto& [name, total] : totals_)
      GradientSink::collect(sink_, graph_.lowered, total, gradients_.all().at(name));
    add_watches();
  }

 private:
  Map varied_map(const Signal& signal) const {
    const auto* read = primitive_of<Read>(signal);
    if (read == nullptr) return {};
    if (!read->map.given()) return options_.reaches_input ? gradients_.input_stand_in() : Map();
    return is_varied(read->map) ? read->map : Map();
  }

  void leave_computed_maps_to_host() {
    for (const Signal& signal : in_order(outputs_)) {
      const auto* read = primitive_of<Read>(signal);
      if (read == nullptr) continue;
      for (const Source* source : varied_sources(read->map)) {
        if (source != &read->map.source()) options_.in_run.erase(source);
      }
    }
  }

  void collect(const Signal& signal, GradientSink::Take take) {
    pass_.over_iterations(signal, [this, take = std::move(take)](const Signal& total) {
      GradientSink::collect(sink_, graph_.lowered, total, take);
    });
  }

  void to_map(const Map& map, const Signal& signal, const Signal& cotangent) {
    if (options_.in_run.contains(&map.source())) {
      Signal& total = totals_[options_.in_run.at(&map.source())];
      pass_.over_iterations(cotangent, [&total, signal](const Signal& term) {
        total = total.given() ? total + summed_like(signal, term) : summed_like(signal, term);
      });
    } else if (pass_.rules().ignores_phase_of(signal)) {
      collect(cotangent, by_planes([map](const Position& plane, const Array& part) {
                hand_back(map, plane, without_phase_derivative(part, plane_of(map, plane)));
              }));
    } else {
      collect(cotangent,
              [map](const Position& first, const Array& part) { hand_back(map, first, part); });
    }
  }

  void to_numbers(const Dependence& dependence, const Signal& signal, const Signal& cotangent) {
    if (!dependence.slopes.empty()) collect(cotangent, along_slopes(dependence.slopes));
    for (const Derivative& derivative : dependence.derivatives) {
      const Signal change = derivative.from(pass_.rules().recalled(operand_of(signal)));
      collect(plane_total(real(conj(cotangent) * change)), along_changes(derivative.changes));
    }
    if (dependence.phases.empty()) return;
    const Signal terms = cotangent * conj(pass_.rules().recalled(signal));
    collect(stack({plane_total(imag(terms)), plane_total(abs(terms))}),
            along_phases(dependence.phases));
  }

  GradientSink::Take along_slopes(const std::vector<Slope>& slopes) const {
    return by_planes([slopes, kept = graph_.kept, &gradients = gradients_](const Position& plane,
                                                                           const Array& part) {
      const Array cotangent = part.to(SampleType::complex128);
      for (const Slope& slope : slopes)
        gradients.add(*slope.direction, plane, real_dot(cotangent, slope.change(plane, *kept)));
    });
  }

  GradientSink::Take along_changes(const std::vector<Change>& changes) const {
    return by_planes([changes, &gradients = gradients_](const Position& plane, const Array& part) {
      for (const auto& [direction, amount] : changes)
        gradients.add(*direction, plane, part.at({}).real() * amount.at(plane));
    });
  }

  GradientSink::Take along_phases(const std::vector<Change>& phases) const {
    return by_planes([phases, &gradients = gradients_](const Position& plane, const Array& part) {
      for (const Change& phase : phases)
        gradients.add_phase(phase, plane, part.at({}).real(), part.at({.polarization = 1}).real());
    });
  }

  void add_watches() {
    Lowering& lowering = graph_.lowered.lowering;
    for (const auto& [excess, failure] : pass_.rules().limits())
      lowering.watch({excess, 1.0, 1, failure, true});
    for (const Signal& share : pass_.unsettled()) {
      lowering.watch({share, 1.0, Light::harmless_share,
                      "the gradient of a steady state has not settled; raise max_trips, or give "
                      "every mode of the resonator a loss"});
    }
  }

  Linearised& graph_;
  Gradients& gradients_;
  BackwardOptions options_;
  std::vector<Signal> outputs_;
  BackwardPass pass_;
  std::shared_ptr<GradientSink> sink_ = std::make_shared<GradientSink>();
  /// The gradients that add up in the run.
  std::map<std::string, Signal> totals_;
};

}  // namespace

std::vector<BackwardPass::Seed> add_loss(Lowered& graph, Gradients& gradients) {
  std::vector<BackwardPass::Seed> seeds;
  const auto sink = std::make_shared<GradientSink>();
  for (const Signal& terms : graph.lowering.losses) {
    seeds.push_back({terms, broadcast_to(1.0, terms.shape())});
    const Scaled scaled = Scaled::of(terms);
    GradientSink::collect(
        sink, graph, plane_total(scaled.signal),
        by_planes([&gradients, factor = scaled.factor](const Position&, const Array& total) {
          gradients.add_to_loss(factor * total.at({}).real());
        }));
  }
  return seeds;
}

void add_backward_pass(Linearised& graph, std::vector<BackwardPass::Seed> seeds,
                       Gradients& gradients, BackwardOptions options) {
  BackwardGraph(graph, std::move(seeds), gradients, std::move(options)).build();
}

}  // namespace undula::engine
