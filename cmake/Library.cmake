# Each layer is an object library, so that a program can link the lower layers alone.
add_library(undula_private INTERFACE)
target_include_directories(undula_private INTERFACE ${PROJECT_SOURCE_DIR}/include
                                                    ${PROJECT_SOURCE_DIR})
target_compile_definitions(undula_private INTERFACE UNDULA_VERSION="${PROJECT_VERSION}")
# Vector code is compiled for AVX-512, AVX2, NEON and the baseline. Highway's other x86 targets add
# only compile time, and scalable vectors (SVE, RVV) cannot be members of a struct.
set(skipped_targets "(HWY_AVX3-1)|HWY_SSE4|HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV")
if(UNDULA_SANITIZE)
  # AVX-512 shares its source with AVX2, and each copy is slow to compile with sanitizers.
  string(APPEND skipped_targets "|HWY_AVX3")
endif()
target_compile_definitions(undula_private INTERFACE "HWY_DISABLED_TARGETS=(${skipped_targets})")
target_link_libraries(undula_private INTERFACE Eigen3::Eigen fmt::fmt Threads::Threads
                                               PkgConfig::FFTW PkgConfig::Highway ${CMAKE_DL_LIBS})

add_library(undula SHARED)
add_library(undula::undula ALIAS undula)
target_compile_features(undula PUBLIC cxx_std_20)
target_include_directories(undula PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:include>)
target_link_libraries(undula PUBLIC Eigen3::Eigen)
set_target_properties(undula PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                                        VERSION ${PROJECT_VERSION}
                                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Array maths rounds each product as std::complex does, and fuses only where it says so.
set_source_files_properties(engine/array/math/evaluate.cpp engine/array/math/repair.cpp
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

# The butterflies of radix 8 need all of AVX2's registers, and GCC then spills fewer of them.
set_source_files_properties(fft/lane_loops.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release>>:-fschedule-insns;-fsched-pressure>")

foreach(layer machine fft engine optics io)
  file(GLOB_RECURSE ${layer}_sources CONFIGURE_DEPENDS ${layer}/*.cpp)
endforeach()
# What mostly plans is compiled with less effort.
set(per_sample "/engine/(cpu/|array/|graph/host_formula|runtime/executor)|/optics/(model/sampling|toolkit/(band_limited|inputs|ray_tracing|zernike)|elements/(real_lens/(polynomials|ray_table)|lenses/round_focus|masks/relief)|elements/full_wave/(mie|lattice)|design/gradient/(sink|global_phase))")
set(planner_sources ${engine_sources})
list(APPEND engine_sources ${optics_sources})
list(FILTER planner_sources EXCLUDE REGEX "${per_sample}")
list(FILTER optics_sources EXCLUDE REGEX "${per_sample}")
list(FILTER engine_sources INCLUDE REGEX "${per_sample}")
foreach(part machine fft engine planner optics io)
  add_library(undula_${part} OBJECT ${${part}_sources})
  target_link_libraries(undula_${part} PUBLIC undula_private)
  target_link_libraries(undula PRIVATE undula_${part})
endforeach()
target_compile_options(undula_planner PRIVATE $<$<CONFIG:Release>:-O1>)
target_include_directories(undula_optics SYSTEM PRIVATE ${BOOST_MATH_INCLUDE_DIR}
                           ${LBFGSPP_INCLUDE_DIR} ${SPECTRA_INCLUDE_DIR})
target_include_directories(undula_io SYSTEM PRIVATE ${CSV_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(undula_io PRIVATE hdf5::hdf5 hdf5::hdf5_hl PNG::PNG TIFF::TIFF
                                        PkgConfig::MapFormats ${CSV_LIBRARY}
                                        nlohmann_json::nlohmann_json pugixml::pugixml
                                        tomlplusplus::tomlplusplus yaml-cpp::yaml-cpp)
# These layers spend their time in HDF5 and the maths library, so more would add only compile time.
target_compile_options(undula_optics PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_options(undula_io PRIVATE $<$<CONFIG:Release>:-O1>)
# With sanitizers, optimization repays its compile time only in the kernels.
if(UNDULA_SANITIZE)
  file(GLOB kernels CONFIGURE_DEPENDS engine/cpu/*.cpp engine/graph/host_formula.cpp)
  set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS -O1)
  target_compile_options(undula_fft PRIVATE -O1)
  # The other checks keep every vector of these loops out of registers.
  set_property(SOURCE fft/lane_loops.cpp engine/array/math/evaluate.cpp engine/cpu/chain.cpp
               APPEND PROPERTY COMPILE_OPTIONS ${undula_fewer_checks})
endif()
