import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Cache;
import org.rocksdb.Filter;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBufferManager;

/** Gives all stores one memory budget, of Weir's rocksdb.memory.max.bytes, and bloom filters. */
public final class TunedRocksDb implements RocksDBConfigSetter {
  static {
    RocksDB.loadLibrary();
  }

  private static Cache cache;
  private static WriteBufferManager memtables;

  private final Filter filter = new BloomFilter(10);

  @Override
  public void setConfig(String store, Options options, Map<String, Object> config) {
    allotOnce(Long.parseLong((String) config.get("rocksdb.memory.max.bytes")));
    BlockBasedTableConfig tables = (BlockBasedTableConfig) options.tableFormatConfig();
    tables.setBlockCache(cache);
    tables.setCacheIndexAndFilterBlocks(true);
    tables.setPinL0FilterAndIndexBlocksInCache(true);
    tables.setFilterPolicy(filter);
    options.setTableFormatConfig(tables);
    options.setWriteBufferManager(memtables);
    options.setMemtableWholeKeyFiltering(true);
    options.setMemtablePrefixBloomSizeRatio(0.02);
  }

  @Override
  public void close(String store, Options options) {
    filter.close();
  }

  private static synchronized void allotOnce(long budget) {
    if (cache != null) return;
    cache = new LRUCache(budget);
    memtables = new WriteBufferManager(budget / 2, cache);
  }
}
