#include "frontend/interface/groups.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "frontend/base/path_name.h"

namespace gpuc {
namespace {

/// A few nested structs could otherwise stand for millions of parameters.
constexpr size_t kMostGroupedParameters = 4096;

/// Each row holds the alternatives for one thing that a group says of all its fields.
const std::vector<Word> kHandedDown[] = {{Word::flat, Word::no_perspective},
                                         {Word::centroid, Word::sample},
                                         {Word::invariant},
                                         {Word::relaxed_precision},
                                         {Word::descriptor_set},
                                         {Word::per_vertex},
                                         {Word::xfb_buffer},
                                         {Word::xfb_stride},
                                         {Word::aliased},
                                         {Word::coherent},
                                         {Word::volatile_access},
                                         {Word::patch},
                                         {Word::per_primitive_ext}};

/// One struct serves the stages on both sides, and these have a meaning for only some of them.
constexpr Word kForSomeStages[] = {
    Word::flat,      Word::no_perspective,   Word::centroid,   Word::sample,
    Word::invariant, Word::xfb_buffer,       Word::xfb_offset, Word::xfb_stride,
    Word::patch,     Word::per_primitive_ext};

bool suits_a_group(const Setting& setting) {
  return setting.word == Word::location || setting.word == Word::input ||
         setting.word == Word::output || std::ranges::any_of(kHandedDown, [&](const auto& row) {
           return std::ranges::count(row, setting.word) != 0;
         });
}

void hand_down(const Settings& group, Settings& field) {
  const bool is_builtin = field.find(Word::builtin) != nullptr;
  for (const std::vector<Word>& row : kHandedDown) {
    const auto is_in_row = [&](const Setting& each) {
      return std::ranges::count(row, each.word) != 0;
    };
    // A built-in is interpolated in its own way.
    if (std::ranges::any_of(field.all, is_in_row) || (is_builtin && row.size() > 1)) continue;
    for (Setting setting : group.all) {
      setting.is_optional = true;
      if (is_in_row(setting)) field.all.push_back(setting);
    }
  }
}

class GroupReader {
 public:
  GroupReader(const EntryReader& entry, Stage stage, std::vector<EntryParameter>& list)
      : entry_(entry), types_(entry.cx.types), stage_(stage), list_(list) {}

  bool read(const WrittenParameter& written) {
    const TypeId record = record_in(written.type);
    const bool may_be_group = record && std::ranges::all_of(written.settings.all, suits_a_group);
    if (may_be_group && types_.is_empty(record)) {
      list_.push_back({.is_empty = true});
      return true;
    }
    if (may_be_group && is_group(record)) return read_group(written, record);
    std::optional<EntryParameter> parameter = read_parameter(entry_, stage_, written);
    if (!parameter) return false;
    if (parameter->global.location_count != 0) {
      const auto first = std::exchange(first_location_, std::nullopt);
      if (first && !std::exchange(parameter->has_location, true))
        parameter->global.location = *first;
    }
    list_.push_back(*parameter);
    return true;
  }

 private:
  /// The struct that a type is, behind a reference and arrays, if it is one.
  TypeId record_in(TypeId type) const {
    if (types_.kind(type) == TypeKind::Reference) type = types_[type].element;
    while (types_.kind(type) == TypeKind::Array) type = types_[type].element;
    return types_.kind(type) == TypeKind::Struct && !types_.is_enum(type) ? type : TypeId();
  }

  std::vector<ast::FieldDecl> written_fields(TypeId record) const {
    const StructInfo& info = types_.struct_info(record);
    const ast::Program& program = entry_.program.whole();
    for (const ast::Item& item : program.items) {
      const auto* written = std::get_if<ast::Struct>(&item.kind);
      if (written != nullptr && item.name.span == info.span &&
          written->fields.size == info.fields.size()) {
        return {program[written->fields].begin(), program[written->fields].end()};
      }
    }
    return {};
  }

  /// Whether the field says more than where it lies in a buffer.
  bool has_parameter_attributes(const ast::FieldDecl& field) const {
    const sema::Tree program = entry_.program;
    for (const ast::Attr& attr : program[field.attrs]) {
      if (!attr.name || last_segment(program[attr.name]) != "spirv") continue;
      for (const ast::Attr& word : program[attr.arguments]) {
        if (word.name && program[word.name] != "offset" && program[word.name] != "align")
          return true;
      }
    }
    return false;
  }

  bool is_group(TypeId record) {
    if (const auto [known, is_new] = groups_.try_emplace(record, false); !is_new)
      return known->second;
    const auto fields = written_fields(record);
    for (uint32_t i = 0; i < fields.size(); ++i) {
      const TypeId inner = record_in(types_.member(record, i));
      if (has_parameter_attributes(fields[i]) || (inner && is_group(inner))) {
        return groups_[record] = true;
      }
    }
    return false;
  }

  /// The type of a field as a parameter: it has the group's arrays, and its `&mut`.
  TypeId type_as_parameter(TypeId group, TypeId field) {
    const Type outer = types_[group];
    if (outer.kind == TypeKind::Array) {
      return types_.array(type_as_parameter(outer.element, field), outer.count);
    }
    if (outer.kind != TypeKind::Reference) return field;
    const TypeId inner = type_as_parameter(outer.element, field);
    return outer.is_mutable ? types_.reference(inner, true) : inner;
  }

  bool check_group(const WrittenParameter& written, TypeId record) {
    const Type outer = types_[written.type];
    const bool is_plain =
        written.type == record ||
        (outer.element == record && outer.kind == TypeKind::Reference && !outer.is_mutable);
    if (!is_plain && types_.holds_reference(record)) {
      entry_.cx.diagnostics
          .report(Code::invalid_interface, written.type_span,
                  fmt::format("`{}` holds references, so it is taken by value or by `&`",
                              types_.name(record)))
          .help(
              "a field that is `&mut` can be written either way; for many descriptors, make "
              "the field an array");
      return false;
    }
    if (list_.size() + types_.member_count(record) <= kMostGroupedParameters) return true;
    entry_.cx.diagnostics.report(
        Code::limit_exceeded, written.span,
        fmt::format("the entry point's structs have more than {} fields", kMostGroupedParameters));
    return false;
  }

  Settings settings_of(const ast::FieldDecl& field, TypeId record) {
    Settings settings =
        entry_.attributes.read(field.attrs, AttributeReader::Place::Field, field.span);
    std::erase_if(settings.all, [](const Setting& each) {
      return each.word == Word::offset || each.word == Word::align;
    });
    for (Setting& setting : settings.all) {
      setting.record = record;
      setting.is_optional = std::ranges::count(kForSomeStages, setting.word) != 0;
      const bool is_position =
          setting.word == Word::builtin && setting.builtin == BuiltIn::position;
      if (is_position && stage_ == Stage::Fragment) setting.builtin = BuiltIn::frag_coord;
    }
    return settings;
  }

  bool read_group(const WrittenParameter& written, TypeId record) {
    if (!check_group(written, record)) return false;
    if (const Setting* location = written.settings.find(Word::location)) {
      first_location_ = entry_.attributes.number(location->written, entry_.owner_of(*location));
    }
    const Type outer = types_[written.type];
    const auto fields = written_fields(record);
    list_.push_back(
        {.global = {.name = written.name,
                    .span = written.span,
                    .type = outer.kind == TypeKind::Reference ? outer.element : written.type,
                    .storage = outer.is_mutable ? Storage::Output : Storage::Input,
                    .writable = outer.is_mutable},
         .fields = static_cast<uint32_t>(fields.size())});
    bool is_whole = true;
    for (uint32_t i = 0; i < fields.size() && !entry_.cx.diagnostics.is_past_limit(); ++i) {
      const uint32_t errors = entry_.cx.diagnostics.error_count();
      WrittenParameter field{
          entry_.cx.make_name(fmt::format("{}.{}", written.name, types_.member_name(record, i))),
          fields[i].span, entry_.program[fields[i].type].span,
          type_as_parameter(written.type, types_.member(record, i)),
          settings_of(fields[i], record)};
      hand_down(written.settings, field.settings);
      is_whole &= entry_.cx.diagnostics.error_count() == errors && read(field);
    }
    return is_whole && !entry_.cx.diagnostics.is_past_limit();
  }

  const EntryReader& entry_;
  Types& types_;
  const Stage stage_;
  std::vector<EntryParameter>& list_;
  std::map<TypeId, bool> groups_;
  /// A group's `location`, until the first field that takes a location has come.
  std::optional<uint32_t> first_location_;
};

/// Takes one parameter from the front of the list, with all its fields.
GlobalId add_global(std::span<const EntryParameter>& list, EntryPoint& entry, TypedProgram& typed) {
  const EntryParameter& parameter = std::exchange(list, list.subspan(1)).front();
  if (parameter.is_empty) return {};
  Global global = parameter.global;
  for (uint32_t i = 0; i < parameter.fields; ++i) {
    global.members.push_back(add_global(list, entry, typed));
  }
  const GlobalId id = typed.globals.add(std::move(global));
  if (parameter.fields == 0) entry.globals.push_back(id);
  return id;
}

}  // namespace

bool read_parameter_or_group(const EntryReader& reader, Stage stage, const ast::Param& written,
                             TypeId type, std::vector<EntryParameter>& list) {
  const ast::Pat& pattern = reader.program[written.pattern];
  const auto* binding = std::get_if<ast::BindingPat>(&pattern.kind);
  const Span type_span = reader.program[written.type].span;
  const uint32_t errors = reader.cx.diagnostics.error_count();
  const WrittenParameter parameter{
      binding != nullptr ? reader.program[binding->name] : "_", pattern.span.to(type_span),
      type_span, type,
      reader.attributes.read(written.attrs, AttributeReader::Place::Parameter, written.span)};
  return reader.cx.diagnostics.error_count() == errors &&
         GroupReader(reader, stage, list).read(parameter);
}

void add_globals(std::span<const EntryParameter> list, EntryPoint& entry, TypedProgram& typed) {
  while (!list.empty()) entry.parameters.push_back(add_global(list, entry, typed));
}

}  // namespace gpuc
