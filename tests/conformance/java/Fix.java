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
enum Fix {
  INITIAL_OLD_VALUE(WindowFixes::sendsInitialValueToAReader, WindowFixes::sendLastValueAsOld),
  SESSION_OLD_VALUE(WindowFixes::sendsSessionsToAReader, WindowFixes::sendReplacedSessionAsOld),
  LAST_MILLISECOND(WindowFixes::storesInclusiveWindows, WindowFixes::keepOneMillisecondMore),
  ON_CLOSE_EXPIRY(RunningNode::emitsOnClose, WindowFixes::sendClosedWindowsFirst),
  ON_CLOSE_HEADERS(RunningNode::emitsOnClose, WindowFixes::keepHeadersOfWindows),
  SHIFTED_JOIN_EXPIRY(StreamJoinFixes::isShifted, StreamJoinFixes::keepForTheWholeReach),
  SHIFTED_JOIN_AT_ZERO(StreamJoinFixes::looksOnlyBack, StreamJoinFixes::findNothingBeforeZero),
  OUTER_JOIN_SCAN(StreamJoinFixes::keepsUnmatched, StreamJoinFixes::scanAtEachRecord),
  OUTER_JOIN_NULL(StreamJoinFixes::keepsUnmatched, StreamJoinFixes::scanAtNullsToo),
  UNMATCHED_GRACE(StreamJoinFixes::sendsUnmatched, StreamJoinFixes::waitOutTheGrace),
  UNMATCHED_HEADERS(UnmatchedHeaders::fits, UnmatchedHeaders::fix),
  SHARED_TABLE_JOIN(SharedTables::fits, SharedTables::fix),
  SUPPRESS_OPEN_WINDOW(SuppressFixes::holdsInclusiveWindows, SuppressFixes::waitOneMillisecondMore),
  SUPPRESS_OLD_VALUE(SuppressFixes::sendsToAReader, SuppressFixes::sendPriorValueAsOld),
  SUPPRESS_LOOKUP(SuppressFixes::isLookedUp, SuppressFixes::forgetKeyBeforeSending),
  STALE_DELETE(StaleDeletes::fits, StaleDeletes::fix),
  LOST_TOMBSTONE(RunningNode::isVersionedSource, VersionFixes::writeOverwritingTombstoneTwice),
  OUTDATED_VERSION(VersionFixes::storesVersionsPlainly, VersionFixes::dropOutdatedVersions),
  GRACE_PAST_HISTORY(VersionFixes::isJoinWithGrace, VersionFixes::releaseBeforeHistoryEnds),
  GRACE_NULL_KEY(VersionFixes::isLeftJoinWithGrace, VersionFixes::holdNoNullKey);

  private final Predicate<RunningNode> isAffected;
  private final Consumer<RunningNode> fix;

  Fix(Predicate<RunningNode> isAffected, Consumer<RunningNode> fix) {
    this.isAffected = isAffected;
    this.fix = fix;
  }

  /** Applies the named fixes, and returns the names of all that fit some node. */
  static List<String> apply(List<?> names, List<RunningNode> nodes) {
    List<String> fitting = new ArrayList<>();
    for (Fix each : values()) {
      String name = each.name().toLowerCase(ROOT);
      List<RunningNode> affected = nodes.stream().filter(each.isAffected).toList();
      if (!affected.isEmpty()) fitting.add(name);
      if (names.contains(name)) affected.forEach(each.fix);
    }
    return fitting;
  }
}
