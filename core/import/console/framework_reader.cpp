#include "core/import/console/framework_reader.h"

#include "core/import/console/hugging_face.h"
#include "core/import/console/lsf.h"
#include "core/import/console/megatron.h"
#include "core/import/console/mlperf.h"
#include "core/import/console/torchtitan.h"
#include "core/import/console/verl.h"

namespace badput {

const FrameworkReaderKind* findFrameworkReader(std::string_view name) {
    static const std::array kinds{&huggingFaceReader, &lsfReader,        &megatronReader,
                                  &mlperfReader,      &torchtitanReader, &verlReader};
    const auto* kind = std::ranges::find(kinds, name, &FrameworkReaderKind::name);
    return kind == kinds.end() ? nullptr : *kind;
}

} // namespace badput
