// MATLAB's files before version 7.3, through matio.
#include <matio.h>

#include <span>
#include <utility>

#include "io/arrays/flat_array.hpp"
#include "io/arrays/numbers.hpp"
#include "io/names.hpp"

namespace undula::io {
namespace {

using Variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

/// matio tells of damage in its log, and may still return a variable.
thread_local std::string matio_complaint;

class MatFile {
 public:
  explicit MatFile(const std::filesystem::path& path) {
    [[maybe_unused]] static const int has_log = Mat_LogInitFunc("undula", keep_complaint);
    file_.reset(Mat_Open(path.c_str(), MAT_ACC_RDONLY));
    matio_complaint.clear();
    if (!file_) {
      throw Failure("it is not in MATLAB's binary format; in Octave, save it with the option -v7");
    }
  }

  /// Version 4 has no compression, and another layout.
  bool may_be_compressed() const { return Mat_GetVersion(file_.get()) == MAT_FT_MAT5; }

  /// The next variable without its samples. Null after the last one.
  Variable next_header() const { return sound(Mat_VarReadNextInfo(file_.get())); }
  Variable read(const std::string& name) const {
    return sound(Mat_VarRead(file_.get(), name.c_str()));
  }

 private:
  static void keep_complaint(int level, char* message) {
    if (level <= (MATIO_LOG_LEVEL_WARNING) && matio_complaint.empty()) matio_complaint = message;
  }

  static Variable sound(matvar_t* read) {
    Variable variable(read, Mat_VarFree);
    if (matio_complaint.empty()) return variable;
    throw Failure("the file is damaged or cut short: " +
                  printable(std::exchange(matio_complaint, {})));
  }

  std::unique_ptr<mat_t, decltype(&Mat_Close)> file_{nullptr, Mat_Close};
};

std::optional<Number> number_in(const matvar_t& variable) {
  const matio_classes kind = variable.class_type;
  if (kind == MAT_C_DOUBLE || kind == MAT_C_SINGLE) return Number::floating;
  if (kind < MAT_C_INT8 || kind > MAT_C_UINT64) return std::nullopt;
  return (kind - MAT_C_INT8) % 2 == 0 ? Number::signed_integer : Number::unsigned_integer;
}

int bits_in(const matvar_t& variable) {
  return static_cast<int>(8 * Mat_SizeOfClass(variable.class_type));
}

Extent extent_in(const matvar_t& variable) {
  if (variable.dims == nullptr) return {0};
  return {variable.dims, variable.dims + variable.rank};
}

/// `names` are those of a variable, and of the fields that lead from it to the array.
void read_matlab_samples(const std::filesystem::path& path, const std::vector<std::string>& names,
                         const Array& into) {
  const Variable whole = MatFile(path).read(names.front());
  matvar_t* variable = whole.get();
  for (const std::string& field : std::span(names).subspan(1)) {
    if (variable != nullptr) variable = Mat_VarGetStructFieldByName(variable, field.c_str(), 0);
  }
  const Index count = sample_count(into.shape());
  if (variable == nullptr || variable->data == nullptr || !number_in(*variable) ||
      (variable->isComplex != 0) != is_complex(into.type()) ||
      variable->nbytes != static_cast<std::size_t>(count * bits_in(*variable) / 8)) {
    throw Failure("the file is damaged or cut short");
  }
  const auto unpack = [&](const void* numbers, Index first, Index step) {
    unpack_into(numbers, *number_in(*variable), bits_in(*variable), count, into, first, step);
  };
  if (variable->isComplex == 0) {
    unpack(variable->data, 0, 1);
    return;
  }
  const auto& parts = *static_cast<const mat_complex_split_t*>(variable->data);
  unpack(parts.Re, 0, 2);
  unpack(parts.Im, 1, 2);
}

FlatArray listed_variable(const std::filesystem::path& path, const matvar_t& variable,
                          const std::vector<std::string>& names) {
  FlatArray array{.name = joined(names, "/"),
                  .header = {.extent = extent_in(variable),
                             .is_column_major = true,
                             .origin = ArrayHeader::Origin::matlab}};
  const std::optional<Number> number = number_in(variable);
  if (!number) {
    constexpr std::array classes{"empty", "cell", "struct", "object", "char", "sparse"};
    array.type_name =
        variable.class_type <= MAT_C_SPARSE ? classes.at(variable.class_type) : "object";
    array.fault = variable.class_type == MAT_C_SPARSE
                      ? "it is a sparse matrix; in MATLAB, save full() of it"
                      : "it holds MATLAB's class " + in_quotes(array.type_name) + ", not numbers";
    return array;
  }
  // A sample takes at least a byte, and zlib shrinks bytes by no more than this factor.
  constexpr double best_compression = 1032;
  if (count_in(array.header.extent) > best_compression * std::filesystem::file_size(path)) {
    throw Failure("the file is damaged or cut short");
  }
  const int bits = bits_in(variable);
  const Precision precision = precision_holding(*number, bits);
  array.header.type = variable.isComplex != 0 ? complex_type(precision) : real_type(precision);
  array.type_name = variable.isLogical != 0   ? "bool"
                    : variable.isComplex != 0 ? "complex" + std::to_string(2 * bits)
                                              : number_name(*number, bits);
  array.read = [path, names](Index, const Array& into) { read_matlab_samples(path, names, into); };
  return array;
}

/// The fields of a single struct are listed as "name/field", as they are in version 7.3.
void list_variable(const std::filesystem::path& path, matvar_t& variable,
                   std::vector<std::string> names, std::vector<FlatArray>& arrays) {
  if (variable.class_type != MAT_C_STRUCT || count_in(extent_in(variable)) != 1 ||
      variable.data == nullptr) {
    arrays.push_back(listed_variable(path, variable, names));
    return;
  }
  char* const* fields = Mat_VarGetStructFieldnames(&variable);
  names.emplace_back();
  for (unsigned number = 0; number < Mat_VarGetNumberOfFields(&variable); ++number) {
    matvar_t* field = Mat_VarGetStructFieldByIndex(&variable, number, 0);
    if (field == nullptr || fields == nullptr || fields[number] == nullptr) continue;
    names.back() = fields[number];
    list_variable(path, *field, names, arrays);
  }
}

/// matio reads all fields of a struct for any one of them.
void count_whole_variable(std::span<FlatArray> fields) {
  double bytes = 0;
  for (const FlatArray& field : fields) {
    if (field.read) bytes += count_in(field.header.extent) * bytes_per_sample(field.header.type);
  }
  for (FlatArray& field : fields) field.reading_bytes = bytes;
}

void verify_when_read(std::span<FlatArray> fields, const std::filesystem::path& path,
                      Index number) {
  for (FlatArray& field : fields) {
    if (!field.read) continue;
    field.read = [path, number, read = field.read](Index first, const Array& into) {
      verify_matlab_variable(path, number);
      read(first, into);
    };
  }
}

}  // namespace

std::vector<FlatArray> arrays_in_matlab(const std::filesystem::path& path) {
  const MatFile file(path);
  std::vector<FlatArray> arrays;
  for (Index number = 0; const Variable variable = file.next_header(); ++number) {
    // MATLAB keeps the insides of its objects in a variable without a name.
    if (variable->name == nullptr || *variable->name == '\0') continue;
    const std::size_t first = arrays.size();
    list_variable(path, *variable, {variable->name}, arrays);
    const std::span fields = std::span(arrays).subspan(first);
    count_whole_variable(fields);
    if (file.may_be_compressed()) verify_when_read(fields, path, number);
  }
  return arrays;
}

}  // namespace undula::io
