#include "engine/compile/entries.hpp"

#include <algorithm>

namespace undula::engine {
namespace {

/// Of a loop's end. The inputs that follow the states and their next values are `done`, if any.
Index state_count(const std::vector<Index>& inputs) { return std::ssize(inputs) / 2; }

/// The inputs of a loop's end, without the states that are not among `instructions`.
std::vector<Index> pruned(const std::vector<Index>& inputs, const std::set<Index>& instructions) {
  const Index count = state_count(inputs);
  std::vector<Index> kept;
  for (Index number = 0; number < std::ssize(inputs); ++number) {
    if (number == 2 * count || instructions.contains(inputs[number % count])) {
      kept.push_back(inputs[number]);
    }
  }
  return kept;
}

}  // namespace

std::set<Index> needed_by(const Program& program, std::vector<Index> wanted,
                          const std::function<bool(Index)>& is_given) {
  std::set<Index> needed;
  while (!wanted.empty()) {
    const Index number = wanted.back();
    wanted.pop_back();
    if (!needed.insert(number).second || is_given(number)) continue;
    const Instruction& instruction = program.instructions[number];
    const std::vector<Index>& inputs = instruction.inputs;
    const Index skipped = instruction.is(Loop::Part::end) ? 2 * state_count(inputs) : 0;
    wanted.insert(wanted.end(), inputs.begin() + skipped, inputs.end());
    if (!instruction.loop) continue;
    wanted.push_back(program.loops[*instruction.loop].end);
    if (!instruction.is(Loop::Part::state)) continue;
    const std::vector<Index>& carried = program.instructions[wanted.back()].inputs;
    wanted.push_back(*(std::ranges::find(carried, number) + state_count(carried)));
  }
  return needed;
}

std::vector<Pass::Entry> entries_of(const Program& program, const std::set<Index>& instructions,
                                    const std::function<bool(Index)>& is_given) {
  const auto end_of = [&](Index number) {
    const std::optional<Index>& loop = program.instructions[number].loop;
    return loop ? program.loops[*loop].end : number;
  };
  std::vector<Index> order(instructions.begin(), instructions.end());
  std::ranges::stable_sort(order, {}, end_of);

  std::vector<Pass::Entry> entries;
  std::unordered_map<Index, Index> place;
  for (const Index number : order) {
    const Instruction& instruction = program.instructions[number];
    Pass::Entry entry{.instruction = number, .computed = !is_given(number)};
    if (entry.computed) entry.inputs = instruction.inputs;
    if (instruction.is(Loop::Part::end)) {
      entry.inputs = pruned(entry.inputs, instructions);
      entry.body = std::ranges::lower_bound(order, number, {}, end_of) - order.begin();
    }
    for (Index& input : entry.inputs) input = place.at(input);
    place[number] = std::ssize(entries);
    entries.push_back(std::move(entry));
  }
  return entries;
}

std::vector<Lifetime> lifetimes_of(const Program& program,
                                   const std::vector<Pass::Entry>& entries) {
  const auto instruction_at = [&](Index place) -> const Instruction& {
    return program.instructions[entries[place].instruction];
  };
  std::vector<Lifetime> lives;
  for (Index place = 0; place < std::ssize(entries); ++place) {
    lives.push_back({0, place, place});
    for (const Index input : entries[place].inputs) lives[input].last = place;
    if (!instruction_at(place).is(Loop::Part::end)) continue;
    const Index body = entries[place].body;
    for (Index inner = body; inner < place; ++inner) {
      // A state has taken its first value before the body starts.
      if (instruction_at(inner).is(Loop::Part::state)) {
        lives[inner].first = body;
        continue;
      }
      for (const Index input : entries[inner].inputs) {
        if (input < body) lives[input].last = place;
      }
    }
  }
  return lives;
}

std::map<Index, Index> overwriting_states(const Program& program,
                                          const std::vector<Pass::Entry>& entries) {
  std::map<Index, Index> states;
  for (auto end = entries.begin(); end != entries.end(); ++end) {
    if (!program.instructions[end->instruction].is(Loop::Part::end)) continue;
    const Index count = state_count(end->inputs);
    for (Index number = 0; number < count; ++number) {
      const Index state = end->inputs[number];
      const Index next = end->inputs[count + number];
      const Instruction& maker = program.instructions[entries[next].instruction];
      if (next <= state || !std::holds_alternative<Operation>(maker.action)) continue;
      const auto reads_state = [&](const Pass::Entry& entry) {
        return std::ranges::count(entry.inputs, state) > 0;
      };
      if (std::none_of(entries.begin() + next, end, reads_state)) states.try_emplace(next, state);
    }
  }
  return states;
}

std::map<Index, Index> overwriting_volumes(const Program& program,
                                           const std::vector<Pass::Entry>& entries,
                                           const std::vector<Lifetime>& lives) {
  const auto computes = [](const Chain::Link& link) { return link.kind != Pointwise::Kind::meter; };
  std::map<Index, Index> volumes;
  for (Index place = 0; place < std::ssize(entries); ++place) {
    const Pass::Entry& entry = entries[place];
    const Instruction& instruction = program.instructions[entry.instruction];
    const auto* chain = instruction.operation<Chain>();
    if (!entry.computed || !instruction.loop || chain == nullptr) continue;
    const Index input = entry.inputs.front();
    const Instruction& maker = program.instructions[entries[input].instruction];
    if (maker.operation<VolumeFilter>() != nullptr && lives[input].last == place &&
        maker.shape == instruction.shape && maker.type == instruction.type &&
        lives[place].bytes > 0 && std::ranges::count(entry.inputs, input) == 1 &&
        std::ranges::count_if(chain->links, computes) > 1) {
      volumes[place] = input;
    }
  }
  return volumes;
}

}  // namespace undula::engine
