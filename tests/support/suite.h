#pragma once

#include <QFloat16> // QCOMPARE asks whether JSON converts to it, which needs the whole type.
#include <QObject>
#include <QTest>

#include <cmath>
#include <functional>
#include <map>
#include <memory>

namespace badput::test {

using SuiteMaker = std::function<std::unique_ptr<QObject>()>;
std::map<QString, SuiteMaker>& suites();

template <class Suite>
bool registerSuite(const char* name) {
    return suites().emplace(name, [] { return std::make_unique<Suite>(); }).second;
}

} // namespace badput::test

#define BADPUT_SUITE(Suite) const bool registered##Suite = registerSuite<Suite>(#Suite);

#define COMPARE_NEAR(actual, expected, tolerance)                                                  \
    QVERIFY2(std::abs(static_cast<double>(actual) - static_cast<double>(expected)) <= (tolerance), \
             qPrintable(QString("%1 is not %2")                                                    \
                            .arg(static_cast<double>(actual), 0, 'g', 15)                          \
                            .arg(static_cast<double>(expected), 0, 'g', 15)))

/// Every key of the JSON text `expected` must be in `actual`, with the same value.
#define COMPARE_JSON(actual, expected)                                                             \
    QCOMPARE(differences(Json::parse(expected), actual), QString())

#define VERIFY_CONTAINS(text, part)                                                                \
    QVERIFY2(std::string(text).find(part) != std::string::npos, std::string(text).c_str())
