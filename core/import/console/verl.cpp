#include "core/import/console/verl.h"

#include "core/import/text/scanning.h"
#include "core/rules/field_template.h"

namespace badput {
namespace {

class VerlReader : public FrameworkReader {
public:
    explicit VerlReader(const ReaderContext& context) : writer_(context.writer) {}

    /// The settings are printed in order of their names, so the trainer's come last.
    void readMarked(const ParsedLine& line) override {
        gpusOfHost_ = numberAfter(line.text, "'n_gpus_per_node':").value_or(gpusOfHost_);
        hosts_ = numberAfter(line.text, "'nnodes':").value_or(hosts_);
    }

    bool beforeStep(LoggedStep& /*step*/, std::string_view text) override {
        static const FieldTemplate evaluating("timing_s/testing:{}");
        static const FieldTemplate saving("timing_s/save_checkpoint:{}");
        for (const auto& [kind, place] :
             {std::pair{PauseKind::Eval, &evaluating}, {PauseKind::Save, &saving}}) {
            if (const auto length = asDuration(writtenNumber(place->find(text).value_or("")))) {
                writer_->setPauseLength(kind, *length);
            }
        }
        return true;
    }

    void afterStep(const LoggedStep& /*step*/) override {
        if (gpusOfHost_ * hosts_ > 0) {
            writer_->set("gpus", std::optional(gpusOfHost_ * hosts_));
        }
    }

    void serialize(ReaderState& state) override { state(gpusOfHost_, hosts_); }

private:
    LaunchWriter* writer_;
    double gpusOfHost_ = 0;
    double hosts_ = 0;
};

} // namespace

const FrameworkReaderKind verlReader{"verl",
                                     "'(?:n_gpus_per_node|nnodes)': ", makeReader<VerlReader>};

} // namespace badput
