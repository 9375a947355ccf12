// An executor that takes new numbers and sources for the program that it has.
#include <algorithm>
#include <concepts>
#include <map>
#include <utility>

#include "engine/runtime/executor.hpp"

namespace undula::engine {
namespace {

bool have_same_form(const Instruction& first, const Instruction& second) {
  return first.action.index() == second.action.index() && first.inputs == second.inputs &&
         first.shape == second.shape && first.type == second.type && first.loop == second.loop;
}

/// Chains and filters cannot be compared, and are quick to prepare again.
bool is_unchanged(const Operation& before, const Operation& now) {
  return std::visit(
      [&]<class Kind>(const Kind& operation) {
        if constexpr (std::equality_comparable<Kind>) {
          const auto* earlier = std::get_if<Kind>(&before);
          if (earlier != nullptr && *earlier == operation) return true;
        }
        return false;
      },
      now);
}

/// A back end knows its tables of free space by their address, so equal ones get the earlier one.
void keep_free_spaces(const Program& before, Program& now) {
  std::map<std::shared_ptr<const FreeSpace>, std::shared_ptr<const FreeSpace>> kept;
  for (std::size_t number = 0; number < now.instructions.size(); ++number) {
    const auto* earlier = before.instructions[number].operation<FusedFilter>();
    auto* filter = now.instructions[number].operation<FusedFilter>();
    if (filter == nullptr || !filter->free_space) continue;
    const bool is_equal = earlier != nullptr && earlier->free_space &&
                          earlier->padded == filter->padded &&
                          *earlier->free_space == *filter->free_space;
    filter->free_space =
        kept.try_emplace(filter->free_space, (is_equal ? earlier : filter)->free_space)
            .first->second;
  }
}

}  // namespace

bool Executor::can_take(const Program& program, const Schedule& schedule) const {
  const auto have_same_count = [](const Program::LoopBody& one, const Program::LoopBody& other) {
    return one.counter->count == other.counter->count;
  };
  return schedule == schedule_ &&
         std::ranges::equal(program.instructions, program_.instructions, have_same_form) &&
         std::ranges::equal(program.loops, program_.loops, have_same_count);
}

void Executor::take(Program program) {
  keep_free_spaces(program_, program);
  const Program before = std::exchange(program_, std::move(program));
  for (auto* passes : {&table_passes_, &passes_}) {
    for (PreparedPass& prepared : *passes) {
      for (PreparedEntry& item : prepared.entries) {
        const Index number = item.entry->instruction;
        item.instruction = &program_.instructions[number];
        if (item.kernel && !is_unchanged(std::get<Operation>(before.instructions[number].action),
                                         std::get<Operation>(item.instruction->action))) {
          item.kernel = kernel_for(*item.instruction, prepared.pass->block);
        }
      }
    }
  }
  allocate_scratch();
  forget_tables();
}

}  // namespace undula::engine
