// Gathers the points of a scene into one result.
#pragma once

#include "io/sweep/journal.hpp"
#include "io/sweep/survey.hpp"

#include <set>

namespace undula::io {

/// What only the run of a point can tell, as a message: its powers, and the warnings that follow
/// the first `planned`.
std::string findings_of(const Report& report, std::size_t planned);

/// Takes points in their order. Only the leader of a team has one.
class Collector {
 public:
  /// Opens the records, and gives the planner's warnings. The arguments must outlive it.
  Collector(const Scene& scene, const Survey& survey, const Options& options,
            Destination& destination);
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  /// Abandons the destination, unless it has been committed.
  ~Collector();

  /// Takes in what the journal has from an earlier run, and adds all that follows to it.
  void keep(std::unique_ptr<Journal> journal);
  Journal* journal() const { return journal_.get(); }

  Index finished_points() const { return finished_points_; }
  /// Planes of the first unfinished point, placed as if it were the only one.
  void add_planes(const engine::Planes& planes);
  void finish_point(std::string_view findings);
  /// What `commit` will store, for additions to it.
  Report& report() { return report_; }
  Report commit();

 private:
  /// The powers of all the finished points, which are dropped if their shapes differ.
  struct Powers {
    Shape shape;
    std::vector<double> values;
    bool can_join = true;
  };

  void abandon() noexcept;
  void write(const engine::Planes& planes);
  void take_findings(std::string_view findings);

  const Scene& scene_;
  const Survey& survey_;
  const Options& options_;
  Destination& destination_;
  bool is_committed_ = false;
  std::vector<std::unique_ptr<Sink>> sinks_;
  std::unique_ptr<Journal> journal_;
  Index finished_points_ = 0;
  Report report_;
  std::set<std::string, std::less<>> found_warnings_;
  std::vector<Powers> powers_;  ///< Into and out of each step.
};

}  // namespace undula::io
