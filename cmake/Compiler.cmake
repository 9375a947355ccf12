# Flags shared by every C++ target of the project.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(undula_flags -Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare -fno-math-errno
    -fopenmp-simd)
if(UNDULA_WERROR)
  list(APPEND undula_flags -Werror)
endif()
if(UNDULA_SANITIZE)
  list(APPEND undula_flags -fsanitize=address,undefined -fno-sanitize-recover=all
       -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  # For code in which these checks double the time to compile. AddressSanitizer still checks each
  # access to memory.
  set(undula_fewer_checks -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr
      -fno-sanitize-address-use-after-scope)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${undula_flags}>")
