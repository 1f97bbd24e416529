import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;
import org.apache.kafka.streams.state.DslKeyValueParams;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;

/**
 * Keeps key-value stores in memory, which changes no name, byte or result. Window and session
 * stores stay in RocksDB, because those in memory expire and order their entries differently.
 */
public final class QuickStores extends BuiltInDslStoreSuppliers.RocksDBDslStoreSuppliers {
  @Override
  public KeyValueBytesStoreSupplier keyValueStore(DslKeyValueParams params) {
    return BuiltInDslStoreSuppliers.IN_MEMORY.keyValueStore(params);
  }
}
