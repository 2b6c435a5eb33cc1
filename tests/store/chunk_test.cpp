#include "core/store/row_pool.h"
#include "tests/support/suite.h"

#include <rapidcheck.h>

namespace badput::test {

class ChunkTest : public QObject {
    Q_OBJECT

private slots:
    void anyCellsComeBackExactly() {
        QVERIFY(rc::check(
            [](const std::vector<std::int64_t>& wild, const std::vector<std::string>& texts) {
                Chunk chunk{wild.size(), {{"wild", wild}, {"round", wild}, {"holes", wild}}, texts};
                for (std::size_t i = 0; i < wild.size(); ++i) {
                    chunk.columns[1].cells[i] = wild[i] % 100'000 * 1000;
                    chunk.columns[2].cells[i] = i % 3 == 1 ? nullCell : wild[i] / 2;
                }
                RC_PRE(!wild.empty());
                RC_PRE(wild[0] != nullCell);
                const Chunk back = decodeChunk(encodeChunk(chunk));
                RC_ASSERT(back.columns == chunk.columns);
                RC_ASSERT(back.texts == texts);
            }));
    }

    void damageIsNeverReadAsOtherData() {
        const Chunk chunk{4, {{"a", {5, 900, -3, nullCell}}}, {"text"}};
        const std::string bytes = encodeChunk(chunk);
        for (std::size_t i = 0; i < bytes.size(); ++i) {
            QVERIFY_THROWS_EXCEPTION(Error, decodeChunk(bytes.substr(0, i)));
            std::string damaged = bytes;
            damaged[i] = static_cast<char>(~damaged[i]);
            try {
                QVERIFY(decodeChunk(damaged).columns == chunk.columns);
            } catch (const Error& error) {
                QCOMPARE(error.what(), "a chunk is damaged");
            }
        }
    }

    void recordsFromManyFilesAreCutIntoChunksNarrowInTime() {
        std::vector<StepRecord> in;
        std::vector<StepRecord> out;
        std::vector<ChunkInfo> chunks;
        RowPool<StepRecord> pool([&](const PackedChunk& chunk) {
            chunks.push_back(chunk.info);
            std::ranges::copy(unpackRows<StepRecord>(chunk).rows, std::back_inserter(out));
        });
        for (Rank rank = 0; rank < 3; ++rank) {
            for (StepNumber step = 0; step < 600; ++step) {
                StepRecord& row = in.emplace_back();
                row.start = Time(std::chrono::seconds(step) + Duration(rank));
                row.duration = std::chrono::seconds(1);
                row.step = row.line = step;
                row.rank = rank;
                row.source = static_cast<SourceId>(40 + rank);
                row.compute = step % 2 == 0 ? Maybe(Duration(step)) : Maybe<Duration>();
                pool.add(row);
            }
        }
        pool.flush();
        QCOMPARE(chunks.size(), 3U);
        for (const ChunkInfo& chunk : chunks) {
            QVERIFY(chunk.range.length() <= std::chrono::seconds(256));
        }
        QVERIFY(std::ranges::is_permutation(in, out));
    }
};

BADPUT_SUITE(ChunkTest)

} // namespace badput::test

#include "chunk_test.moc"
