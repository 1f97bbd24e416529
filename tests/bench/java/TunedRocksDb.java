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

/** Gives all stores one memory budget, of the size of Weir's default, and bloom filters. */
public final class TunedRocksDb implements RocksDBConfigSetter {
  static {
    RocksDB.loadLibrary();
  }

  private static final long BUDGET = 256L << 20;
  private static final Cache CACHE = new LRUCache(BUDGET);
  private static final WriteBufferManager MEMTABLES = new WriteBufferManager(BUDGET / 2, CACHE);

  private final Filter filter = new BloomFilter(10);

  @Override
  public void setConfig(String store, Options options, Map<String, Object> config) {
    BlockBasedTableConfig tables = (BlockBasedTableConfig) options.tableFormatConfig();
    tables.setBlockCache(CACHE);
    tables.setCacheIndexAndFilterBlocks(true);
    tables.setPinL0FilterAndIndexBlocksInCache(true);
    tables.setFilterPolicy(filter);
    options.setTableFormatConfig(tables);
    options.setWriteBufferManager(MEMTABLES);
    options.setMemtableWholeKeyFiltering(true);
    options.setMemtablePrefixBloomSizeRatio(0.02);
  }

  @Override
  public void close(String store, Options options) {
    filter.close();
  }
}
