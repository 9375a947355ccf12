#include "undula/optics/toolkit/noise.hpp"

#include "engine/graph/random.hpp"

namespace undula::optics {

namespace random = engine::random;

RandomStream::Uniforms RandomStream::uniforms(Index column, Index row) const {
  const random::Uniforms pair =
      random::uniforms({.seed = seed, .stream = stream}, column, static_cast<std::uint32_t>(row));
  return {pair.first, pair.second};
}

double RandomStream::standard_normal(Index column, Index row) const {
  const Uniforms pair = uniforms(column, row);
  return random::standard_normal({pair.first, pair.second});
}

Signal RandomStream::poisson(const Signal& mean) const {
  return engine::draw(mean, {engine::Draw::Law::poisson, seed, stream});
}

Signal RandomStream::normal(const Signal& deviation) const {
  return engine::draw(deviation, {engine::Draw::Law::normal, seed, stream});
}

}  // namespace undula::optics
