// Moves the chains on either side of a filter into it.
#include <algorithm>
#include <utility>

#include "engine/array/box.hpp"
#include "engine/compile/entries.hpp"

namespace undula::engine {
namespace {

class ChainFolder {
 public:
  ChainFolder(Program& program, const FilterTraits& traits)
      : program_(program), traits_(traits), uses_(program.instructions.size()) {
    std::vector<Index> wanted = program.records;
    wanted.insert(wanted.end(), program.metering.begin(), program.metering.end());
    live_ = needed_by(program, std::move(wanted), [](Index) { return false; });
    for (const Index number : live_) {
      for (const Index input : at(number).inputs) ++uses_[input];
    }
    for (const Index record : program.records) ++uses_[record];
  }

  void run() {
    for (const Index number : live_) fold_into_earlier_filter(number);
    for (const Index number : live_) fold_earlier_chain(number);
  }

 private:
  Instruction& at(Index number) const { return program_.instructions[number]; }

  /// Whether an instruction alone uses its first input, and runs whenever that does.
  bool follows_alone(const Instruction& later) const {
    const Instruction& earlier = at(later.inputs.front());
    return uses_[later.inputs.front()] == 1 && earlier.is_light == later.is_light &&
           earlier.loop == later.loop && planes_of(earlier.shape) == planes_of(later.shape) &&
           earlier.shape.polarization == later.shape.polarization;
  }

  bool can_fold(const Instruction& chain, const Instruction& filter) const {
    if (chain.operation<Chain>() == nullptr || filter.operation<FusedFilter>() == nullptr) {
      return false;
    }
    const Index entering = at(chain.inputs.front()).shape.polarization;
    return keeps_components_apart(*chain.operation<Chain>(), entering, chain.shape.polarization) &&
           traits_.takes_chains(filter.operation<FusedFilter>()->padded,
                                complex_type(precision_of(filter.type)));
  }

  /// The chain, with its operands added to `inputs`.
  static Chain with_operands_in(std::vector<Index>& inputs, const Instruction& instruction) {
    Chain chain = *instruction.operation<Chain>();
    for (Chain::Link& link : chain.links) {
      if (link.operand < 0) continue;
      inputs.push_back(instruction.inputs[link.operand]);
      link.operand = static_cast<int>(inputs.size()) - 1;
    }
    return chain;
  }

  /// The filter takes the chain's place, since the chain's operands may come after its own.
  void fold_into_earlier_filter(Index number) {
    Instruction& chain = at(number);
    if (chain.inputs.empty()) return;
    Instruction& filter = at(chain.inputs.front());
    if (!can_fold(chain, filter) || !follows_alone(chain) || filter.shape != chain.shape ||
        !filter.operation<FusedFilter>()->after.links.empty()) {
      return;
    }
    FusedFilter folded = *filter.operation<FusedFilter>();
    std::vector<Index> inputs = std::exchange(filter.inputs, {});
    folded.after = with_operands_in(inputs, chain);
    chain.action = Operation(std::move(folded));
    chain.inputs = std::move(inputs);
    chain.step = filter.step;
  }

  void fold_earlier_chain(Index number) {
    Instruction& filter = at(number);
    if (filter.inputs.empty()) return;
    const Index earlier = filter.inputs.front();
    if (!can_fold(at(earlier), filter) || !follows_alone(filter)) return;
    filter.operation<FusedFilter>()->before = with_operands_in(filter.inputs, at(earlier));
    filter.inputs.front() = at(earlier).inputs.front();
    pass_on_meters(earlier, number);
  }

  void pass_on_meters(Index from, Index to) {
    std::vector<Index>& metering = program_.metering;
    if (std::erase(metering, from) == 0 || std::ranges::binary_search(metering, to)) return;
    metering.insert(std::ranges::lower_bound(metering, to), to);
  }

  Program& program_;
  const FilterTraits& traits_;
  std::set<Index> live_;
  std::vector<Index> uses_;
};

}  // namespace

bool keeps_components_apart(const Chain& chain, Index entering, Index leaving) {
  using Kind = Pointwise::Kind;
  return entering <= leaving && std::ranges::all_of(chain.links, [&](const Chain::Link& link) {
           return link.components == leaving && link.kind != Kind::mix && link.kind != Kind::stokes;
         });
}

void fold_chains(Program& program, const FilterTraits& traits) {
  if (traits.takes_chains) ChainFolder(program, traits).run();
}

}  // namespace undula::engine
