#include "io/read/tracepoint/span_fields.h"

#include <fmt/format.h>

namespace timehist {
namespace {

// Numbers are equal whatever their width and type.
std::optional<std::uint64_t> bits_of(const FieldValue& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return *number;
  if (const auto* number = std::get_if<std::uint64_t>(&value)) return *number;
  if (const auto* address = std::get_if<Address>(&value)) return address->value;
  return std::nullopt;
}

void append_bits(std::uint64_t bits, std::string& key) {
  key.append(reinterpret_cast<const char*>(&bits), sizeof bits);
}

void append_key(const FieldValue& value, std::string& key) {
  if (const auto bits = bits_of(value)) return append_bits(*bits, key);
  const std::size_t before = key.size();
  append_value(value, key);
  append_bits(key.size() - before, key);  // So that "ab","c" is not "a","bc".
}

}  // namespace

void SpanFields::open(const TraceInfo& info) {
  info_ = &info;
  for (const auto& [id, format] : info.formats.by_id) {
    for (const SpanSide side : {SpanSide::Start, SpanSide::End})
      make_plan(side, {format.system, format.name, &format}, {});
  }
}

SpanFields::Plan SpanFields::make_plan(SpanSide side, const EventType& type, std::string_view first_text) {
  using From = Getter::From;
  const SpanDefinition::Side& wanted = definition_.sides[index_of(side)];
  Plan plan{true, type.matches(wanted.events), !type.format};
  if (!plan.matches) return plan;

  std::vector<std::pair<std::string, Getter>> known;
  if (type.format) {
    for (const FieldLayout& layout : type.format->fields()) {
      if (layout.name != thread_field)
        known.push_back({layout.name, {From::Raw, {}, {{layout, info_->formats.order}}}});
    }
  } else {
    std::vector<Field> fields;
    add_text_fields(first_text, fields);
    for (const Field& field : fields) known.push_back({std::string(field.name), {From::Text}});
  }
  known.insert(
      known.end(),
      {{std::string(thread_field), {From::Thread}}, {"common_comm", {From::Comm}}, {"common_cpu", {From::Cpu}}});
  const auto find = [&known](const std::string& name) {
    const auto found =
        std::find_if(known.begin(), known.end(), [&name](const auto& field) { return field.first == name; });
    Getter getter = found == known.end() ? Getter() : found->second;
    getter.name = name;
    return getter;
  };
  const auto listing = [&] {
    std::string text = type.full_name() + " has ";
    for (const auto& [name, getter] : known) {
      if (getter.from != From::Raw || !name.starts_with("common_"))
        text += name + (getter.from == From::Cpu ? "" : ", ");
    }
    return text;
  };

  for (const std::string& name : wanted.key) {
    if (plan.key.emplace_back(find(name)).from == From::Nowhere)
      throw UsageError(fmt::format("--key: there is no field '{}'; {}", name, listing()));
  }
  plan.by = find(definition_.by);
  if (!definition_.by.empty() && plan.by.from == From::Nowhere) lacking_by_[index_of(side)] = listing();
  if (!lacking_by_[0].empty() && !lacking_by_[1].empty())
    throw UsageError(fmt::format("--by: there is no field '{}'; {}", definition_.by, fmt::join(lacking_by_, "; ")));
  return plan;
}

FieldValue SpanFields::get(const Getter& getter, const Mark& mark, Payload payload) const {
  switch (getter.from) {
    case Getter::From::Raw: return getter.reader->read(payload.bytes);
    case Getter::From::Text:
      for (const Field& field : text_fields_) {
        if (field.name == getter.name) return field.value;
      }
      return {};
    case Getter::From::Thread: return mark.task.tid == no_tid ? FieldValue() : std::int64_t{mark.task.tid};
    case Getter::From::Comm: return mark.task.is_idle() ? "<idle>" : names_[mark.task.name];
    case Getter::From::Cpu: return std::int64_t{mark.cpu};
    default: return {};
  }
}

SpanEdges::Found SpanFields::read(SpanSide side, const Mark& mark, Payload payload, SpanEdge& edge) {
  if (payload.type >= plans_.size()) plans_.resize(payload.type + 1);
  Plan& plan = plans_[payload.type][index_of(side)];
  if (!plan.made) [[unlikely]]
    plan = make_plan(side, info_->types[payload.type], payload.bytes);
  if (!plan.matches) return Found::OtherEvent;
  if (plan.is_text) {
    text_fields_.clear();
    add_text_fields(payload.bytes, text_fields_);
  }

  edge.key.clear();
  edge.owner = TaskId::None;
  for (std::size_t i = 0; i < plan.key.size(); ++i) {
    FieldValue value = get(plan.key[i], mark, payload);
    if (value.index() == 0) return Found::Damaged;
    if (plan.key[i].from == Getter::From::Thread && definition_.sides[0].key[i] == definition_.sides[1].key[i]) {
      edge.owner = mark.task.id;
      if (mark.task.is_idle()) value = std::int64_t{-1} - mark.cpu;  // Each CPU has its own.
    }
    append_key(value, edge.key);
  }
  edge.group = plan.by.from == Getter::From::Nowhere ? 0 : group_of(get(plan.by, mark, payload));
  return Found::Edge;
}

std::size_t SpanFields::group_of(const FieldValue& value) {
  if (value.index() == 0) return 0;
  group_key_.clear();
  append_key(value, group_key_);
  const auto [entry, added] = groups_.try_emplace(group_key_, values_.size());
  if (!added) return entry->second;
  if (groups_.size() > most_groups) {
    throw Error(fmt::format("--by: '{}' has over {} values, which is the limit; choose a field with fewer",
                            definition_.by, most_groups));
  }
  const std::optional<std::uint64_t> bits = bits_of(value);
  const auto number = static_cast<std::int64_t>(bits.value_or(0));
  if (std::holds_alternative<std::int64_t>(value) || (std::holds_alternative<std::uint64_t>(value) && number >= 0)) {
    values_.emplace_back(number);
  } else {
    append_value(value, std::get<std::string>(values_.emplace_back(std::string())));
  }
  return entry->second;
}

}  // namespace timehist
