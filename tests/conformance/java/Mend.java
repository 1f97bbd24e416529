import static java.util.Locale.ROOT;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Each takes one bug out of a running Kafka Streams, at the nodes that have it. A case is first run
 * with none. docs/conformance.md describes them. Where two divert one call, the later one gets it
 * first.
 */
enum Mend {
  INITIAL_OLD_VALUE(WindowMends::sendsInitialValueToAReader, WindowMends::sendLastValueAsOld),
  SESSION_OLD_VALUE(WindowMends::sendsSessionsToAReader, WindowMends::sendReplacedSessionAsOld),
  LAST_MILLISECOND(WindowMends::storesInclusiveWindows, WindowMends::keepOneMillisecondMore),
  ON_CLOSE_EXPIRY(RunningNode::emitsOnClose, WindowMends::sendClosedWindowsFirst),
  ON_CLOSE_HEADERS(RunningNode::emitsOnClose, WindowMends::keepHeadersOfWindows),
  SHIFTED_JOIN_EXPIRY(StreamJoinMends::isShifted, StreamJoinMends::keepForTheWholeReach),
  SHIFTED_JOIN_AT_ZERO(StreamJoinMends::looksOnlyBack, StreamJoinMends::findNothingBeforeZero),
  OUTER_JOIN_SCAN(StreamJoinMends::keepsUnmatched, StreamJoinMends::scanAtEachRecord),
  OUTER_JOIN_NULL(StreamJoinMends::keepsUnmatched, StreamJoinMends::scanAtNullsToo),
  UNMATCHED_GRACE(StreamJoinMends::sendsUnmatched, StreamJoinMends::waitOutTheGrace),
  UNMATCHED_HEADERS(UnmatchedHeaders::fits, UnmatchedHeaders::mend),
  SHARED_TABLE_JOIN(SharedTables::fits, SharedTables::mend),
  SUPPRESS_OPEN_WINDOW(SuppressMends::holdsInclusiveWindows, SuppressMends::waitOneMillisecondMore),
  SUPPRESS_OLD_VALUE(SuppressMends::sendsToAReader, SuppressMends::sendPriorValueAsOld),
  SUPPRESS_LOOK_UP(SuppressMends::isLookedUp, SuppressMends::forgetKeyBeforeSending),
  STALE_DELETE(StaleDeletes::fits, StaleDeletes::mend),
  LOST_TOMBSTONE(RunningNode::isVersionedSource, VersionMends::writeOverwritingTombstoneTwice),
  OUTDATED_VERSION(VersionMends::storesVersionsPlainly, VersionMends::dropOutdatedVersions),
  GRACE_PAST_HISTORY(VersionMends::isJoinWithGrace, VersionMends::releaseBeforeHistoryEnds),
  GRACE_NULL_KEY(VersionMends::isLeftJoinWithGrace, VersionMends::holdNoNullKey);

  private final Predicate<RunningNode> isAffected;
  private final Consumer<RunningNode> mend;

  Mend(Predicate<RunningNode> isAffected, Consumer<RunningNode> mend) {
    this.isAffected = isAffected;
    this.mend = mend;
  }

  /** Applies the named mends, and returns the names of all that fit some node. */
  static List<String> apply(List<?> names, List<RunningNode> nodes) {
    List<String> fitting = new ArrayList<>();
    for (Mend each : values()) {
      String name = each.name().toLowerCase(ROOT);
      List<RunningNode> affected = nodes.stream().filter(each.isAffected).toList();
      if (!affected.isEmpty()) fitting.add(name);
      if (names.contains(name)) affected.forEach(each.mend);
    }
    return fitting;
  }
}
