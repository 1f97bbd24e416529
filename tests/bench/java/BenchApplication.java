import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Properties;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.processor.StateRestoreListener;

/** Runs jobs on Kafka Streams. application/job.hpp has the protocol. */
public final class BenchApplication {
  private BenchApplication() {}

  public static void main(String[] arguments) throws IOException {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    System.out.println("pid " + ProcessHandle.current().pid());
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      KafkaStreams streams = start(parse(line));
      in.readLine();
      streams.close(CloseOptions.groupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP));
      System.out.println("stopped");
    }
  }

  private static Properties parse(String line) {
    Properties job = new Properties();
    for (String setting : line.split("\t")) {
      String[] parts = setting.split("=", 2);
      job.put(parts[0], parts[1]);
    }
    return job;
  }

  private static KafkaStreams start(Properties job) {
    boolean isNexmark = job.getProperty("bench.workload").startsWith("nexmark/");
    KafkaStreams streams =
        new KafkaStreams(isNexmark ? Nexmark.build(job) : Workloads.build(job), job);
    streams.setStateListener(
        (state, before) -> {
          if (state == KafkaStreams.State.RUNNING) System.out.println("running");
        });
    streams.setGlobalStateRestoreListener(new Restores());
    streams.setUncaughtExceptionHandler(
        error -> {
          error.printStackTrace();
          Runtime.getRuntime().halt(1);
          return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
    streams.start();
    return streams;
  }

  private static final class Restores implements StateRestoreListener {
    @Override
    public void onRestoreStart(TopicPartition changelog, String store, long from, long to) {
      System.out.println("restoring");
    }

    @Override
    public void onBatchRestored(TopicPartition changelog, String store, long at, long records) {}

    @Override
    public void onRestoreEnd(TopicPartition changelog, String store, long records) {
      System.out.println("restored " + records);
    }
  }
}
