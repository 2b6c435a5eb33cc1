#include "core/import/traces/torch_tensors.h"

#include "core/io/patterns.h"
#include "core/model/text.h"

#include <cmath>
#include <cstdlib>
#include <numeric>

namespace badput {
namespace {

using Shape = std::vector<double>;

/// The whole of the array that begins at `start`, in text that has been parsed as JSON.
std::string_view arrayAt(const char* start) {
    if (start == nullptr || *start != '[') {
        return {};
    }
    const char* end = start;
    for (int depth = 0; *end != '}' && (depth > 0 || end == start); ++end) {
        depth += static_cast<int>(*end == '[') - static_cast<int>(*end == ']');
    }
    return {start, end};
}

std::vector<Shape> shapesIn(std::string_view array) {
    std::vector<Shape> shapes;
    int depth = 0;
    bool inNumber = false;
    for (const char c : array) {
        const bool digit = c >= '0' && c <= '9' && depth >= 2;
        if (digit && !inNumber) {
            shapes.back().push_back(0);
        }
        if (digit) {
            shapes.back().back() = shapes.back().back() * 10 + (c - '0');
        } else if (c == '[' && ++depth == 2) {
            shapes.emplace_back();
        }
        depth -= static_cast<int>(c == ']');
        inNumber = digit;
    }
    return shapes;
}

std::string_view firstType(const ChromeEvent& event) {
    const std::vector<std::string_view> parts = split(arrayAt(event.types), '"');
    return parts.size() > 2 ? parts[1] : std::string_view();
}

double elementsOf(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
}

Maybe<std::int64_t> wholeNumber(double value) {
    return value >= 0 && value < 1e18 ? static_cast<std::int64_t>(std::llround(value))
                                      : Maybe<std::int64_t>();
}

/// NaN for a type that is not known.
double bytesOfType(std::string_view type) {
    static const std::array<std::pair<RE2, double>, 4> sizes{
        {{R"((?i)byte|char|bool|(?:un)?signed char|.*float8.*)", 1},
         {R"((?i)short.*|.*half|.*bfloat16)", 2},
         {R"((?i)float|int)", 4},
         {R"((?i)double|long.*|complexfloat)", 8}}};
    const auto* size =
        std::ranges::find_if(sizes, [&](const auto& entry) { return matches(type, entry.first); });
    return size == sizes.end() ? std::nan("") : size->second;
}

/// Which input is the left matrix, for the operators that are one matrix product.
std::optional<std::size_t> leftMatrixOf(std::string_view name) {
    if (name == "aten::mm" || name == "aten::bmm" || name == "aten::_scaled_mm") {
        return 0;
    }
    return name == "aten::addmm" || name == "aten::baddbmm" ? std::optional<std::size_t>(1)
                                                            : std::nullopt;
}

} // namespace

void describeTensors(const ChromeEvent& event, SpanRecord& span) {
    if (const CollectiveArgs& args = event.collective; !args.name.empty()) {
        span.operation = args.name;
        span.group = args.group;
        const bool scatters = args.name.find("reduce_scatter") != std::string_view::npos;
        const bool receives = args.elementsIn.valueOr(0) == 0;
        if (const auto elements = scatters || receives ? args.elementsOut : args.elementsIn) {
            span.bytes = wholeNumber(static_cast<double>(*elements) * bytesOfType(args.dtype));
        }
    } else if (event.dimensions == nullptr) {
        return;
    } else if (const auto left = leftMatrixOf(event.name)) {
        span.detail = arrayAt(event.dimensions);
        span.operation = firstType(event);
        if (const auto shapes = shapesIn(span.detail);
            shapes.size() > *left + 1 && !shapes[*left + 1].empty()) {
            span.value = wholeNumber(2 * elementsOf(shapes[*left]) * shapes[*left + 1].back());
        }
    } else if (event.name.starts_with("gloo:")) {
        if (const auto shapes = shapesIn(arrayAt(event.dimensions)); !shapes.empty()) {
            span.bytes = wholeNumber(elementsOf(shapes.front()) * bytesOfType(firstType(event)));
        }
    }
}

} // namespace badput
