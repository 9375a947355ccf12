// The one list of kernels. The module compiles it for the GPU, and the tests for the host.
#pragma once

#include "engine/cuda/kernels/chain.hpp"
#include "engine/cuda/kernels/rules.hpp"
#include "engine/cuda/kernels/sum.hpp"
#include "fft/cuda/column_work.hpp"
#include "fft/cuda/cufft_filter.hpp"
#include "fft/cuda/mirror.hpp"
#include "fft/cuda/scaled_pass.hpp"
#include "fft/cuda/volume_rules.hpp"

namespace undula::engine::cuda {

template <template <class...> class List>
using AllKernels =
    List<Fill<Window>, Fill<fft::cuda::Mirror>, Fill<ScaledPass>, Fill<Filtered<TransferRule>>,
         LinePass<RowsIn<ChainLinks>>, LinePass<ColumnWork>, LinePass<RowsOut<ChainLinks>>,
         Tabulate<TransferRule>, RowChain, ChainKernel<narrow_pixel>, ChainKernel<wide_pixel>,
         Fill<PhasorRule>, Fill<TransferRule>, Fill<ResampleRule>, Fill<InterpolateRule>,
         ScatterKernel, TreeSum, Fill<SheetSum>, Fill<DrawRule>, Fill<Relaid>, VolumeProduct>;

}  // namespace undula::engine::cuda
