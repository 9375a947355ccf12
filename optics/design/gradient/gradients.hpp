// The loss and the gradients, while a backward run adds them up.
#pragma once

#include "engine/runtime/team.hpp"
#include "optics/design/gradient/dependence.hpp"

namespace undula::engine {

class Gradients {
 public:
  /// It has one for the input too, unless `input` is empty. Varied sources add up their cotangents
  /// in it from now on.
  Gradients(const Variables& variables, const Array& input, Precision precision);

  const Arrays& all() const { return arrays_; }
  double loss() const { return loss_; }
  /// Holds the input's gradient, if there is one, so that it adds up as a map's does.
  const Map& input_stand_in() const { return input_stand_in_; }

  /// Gives the named gradients memory on a device, for a run that writes them whole. All others are
  /// on the host.
  void place(const std::vector<std::string>& names, Device device);

  void begin_run(bool has_input);
  void add_to_loss(double term) { loss_ += term; }
  /// Takes the change of the loss over one step of a direction.
  void add(const Direction& direction, const Position& plane, double change);
  /// Takes the derivative of the loss by a global phase, which is a sum of terms whose magnitudes
  /// add up to `size`.
  void add_phase(const Change& phase, const Position& plane, double derivative, double size);
  void end_run(Team* team);

 private:
  struct PhaseTerm {
    double derivative = 0;
    double rounding = 0;  ///< A bound on its error.
    double rate = 0;      ///< Of the phase, by the number.
  };
  static double total_of(const std::vector<PhaseTerm>& terms);
  double* entry(const Direction& direction, const Position& plane) const;

  double rounding_;
  double loss_ = 0;
  Arrays on_host_;
  Arrays arrays_;
  Map input_stand_in_;
  /// By a gradient's entry and a wavelength.
  std::map<std::pair<double*, Index>, std::vector<PhaseTerm>> phase_terms_;
};

}  // namespace undula::engine
