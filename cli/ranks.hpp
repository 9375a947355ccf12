// The program as one of several processes that mpirun or srun has started.
#pragma once

#include "cli/commands.hpp"
#include "undula/io/scene.hpp"

namespace undula::cli {

/// Starts MPI, if a launcher has started several processes. Throws RunError if MPI is missing.
void join_ranks();

/// Whether this process is the one that prints and writes files.
bool is_leader();
int rank_count();

/// The options with the team, and with this rank's share of its machine.
Options shared_among_ranks(Options options);
/// Throws InputError unless all ranks have the same scene and output.
void require_same_job(const Scene& scene, const SceneArguments& arguments);

/// After success: waits for the other ranks.
void leave_ranks();

/// Before an error is printed. Most errors strike every rank, and the leader's report then ends the
/// others while they wait here.
void give_way_to_leader();
/// After an error: ends all ranks with this status, if there are others.
void end_ranks(int status);

}  // namespace undula::cli
