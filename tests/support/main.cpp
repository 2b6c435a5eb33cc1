#include "tests/support/suite.h"

#include <QCoreApplication>
#include <QLoggingCategory>
#include <QTemporaryDir>

#ifdef QT_WIDGETS_LIB
#include "ui/window/main_window.h"

#include <QApplication>
#endif

namespace badput::test {

std::map<QString, SuiteMaker>& suites() {
    static std::map<QString, SuiteMaker> all;
    return all;
}

} // namespace badput::test

/// badput_tests [SUITE [QT TEST OPTIONS]]
int main(int argc, char** argv) {
    const QTemporaryDir home;
    for (const char* variable :
         {"XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"}) {
        qputenv(variable, home.path().toUtf8());
    }
    qputenv("QT_QPA_PLATFORM", "offscreen");
    if (qEnvironmentVariableIsEmpty("RC_PARAMS")) {
        qputenv("RC_PARAMS", "seed=1 max_success=200");
    }
    QLoggingCategory::setFilterRules("default.warning=false"); // The offscreen platform is noisy.
#ifdef QT_WIDGETS_LIB
    const QApplication application(argc, argv);
    badput::ui::prepareApplication();
#else
    const QCoreApplication application(argc, argv);
#endif

    QStringList arguments = QCoreApplication::arguments();
    const QString wanted = arguments.size() > 1 ? arguments.takeAt(1) : QString();
    int run = 0;
    int failures = 0;
    for (const auto& [name, make] : badput::test::suites()) {
        if (wanted.isEmpty() || wanted == name) {
            ++run;
            failures += QTest::qExec(make().get(), arguments);
        }
    }
    return run > 0 && failures == 0 ? 0 : 1;
}
