#include "tests/support/tensorboard_file.h"

#include <array>
#include <bit>
#include <cstdint>

namespace badput::test {
namespace {

template <class Number>
std::string bytesOf(Number number) {
    const auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
    return {bytes.begin(), bytes.end()};
}

std::string withCheck(std::string bytes) {
    std::uint32_t crc = ~0U;
    for (const char byte : bytes) {
        crc ^= static_cast<unsigned char>(byte);
        for (int bit = 0; bit < 8; ++bit) {
            crc = crc >> 1U ^ ((crc & 1U) * 0x82F63B78U);
        }
    }
    return bytes.append(bytesOf(std::rotr(~crc, 15) + 0xA282EAD8U));
}

} // namespace

std::string scalarEvent(double time, int step, const std::string& tag) {
    const auto field = [](char key, const std::string& bytes) {
        return std::string{key, static_cast<char>(bytes.size())} + bytes;
    };
    const std::string event =
        '\x09' + bytesOf(time) + '\x10' + static_cast<char>(step) +
        field('\x2A', field('\x0A', field('\x0A', tag) + '\x15' + bytesOf(2.5F)));
    return withCheck(bytesOf<std::uint64_t>(event.size())) + withCheck(event);
}

} // namespace badput::test
