#include "undula/optics/toolkit/noise.hpp"

#include "engine/graph/random.hpp"
#include "undula/optics/toolkit/loops.hpp"

namespace undula::optics {

namespace random = engine::random;

namespace {

/// 2⁶⁴ over the golden ratio, so that no repetition meets a seed that a user would type.
constexpr std::uint64_t seed_step = 0x9e3779b97f4a7c15U;

Signal drawn(const Light& light, const RandomStream& random, engine::Draw::Law law,
             const Signal& parameter) {
  const Round round = repetition_of(light);
  return engine::draw(parameter,
                      {.law = law,
                       .seed = random.in_repetition(round.first).seed,
                       .stream = random.stream,
                       .seed_step = seed_step * static_cast<std::uint64_t>(round.step)},
                      round.loop);
}

}  // namespace

RandomStream RandomStream::in_repetition(Index number) const {
  return {seed + seed_step * static_cast<std::uint64_t>(number), stream};
}

RandomStream::Uniforms RandomStream::uniforms(Index column, Index row) const {
  const random::Uniforms pair =
      random::uniforms({.seed = seed, .stream = stream}, column, static_cast<std::uint32_t>(row));
  return {pair.first, pair.second};
}

double RandomStream::standard_normal(Index column, Index row) const {
  const Uniforms pair = uniforms(column, row);
  return random::standard_normal({pair.first, pair.second});
}

Signal RandomStream::poisson(const Light& light, const Signal& mean) const {
  return drawn(light, *this, engine::Draw::Law::poisson, mean);
}

Signal RandomStream::normal(const Light& light, const Signal& deviation) const {
  return drawn(light, *this, engine::Draw::Law::normal, deviation);
}

}  // namespace undula::optics
