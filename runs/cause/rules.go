package cause

// rules lists every cause. Those of one symptom are reported in this order.
func rules() []rule {
	return []rule{
		// Loops.
		nackNotCounted, timeoutNotCounted, noLimit, classicNeverCounts, retryCycle,
		// Blocks.
		retryInPlace, crashAtOffset, consumerHalted, partitionPaused, handlerHangs, loopFillsPrefetch, behindALoop,
		groupBlocked, prefetchFull, handlerNeverReturns, maxAckPending, noConsumer, noProgress,
		// Losses.
		earlyAck, autoAck, autoCommit, committedPast, skippedOnFailure, resetToLatest, droppedAtLimit, discarded,
		messageTTL, queueFull, retention, logTrimmed, compacted, notSubscribed, slowSubscriber, sentOnce,
		// Deliveries that a message did not earn by failing. They show as several symptoms.
		slowerThanTimeout, timedOutInBuffer, missedHeartbeats, tooSlowToPoll, returnedWithConsumer,
		blockedEventLoop, stalledTooOften, releasedWithBatch, jobsStall,
		// Messages that are given up.
		nakIgnoresBackoff, noRetry, limitReached, givenUp, jobFailed, deadLettersArrive,
		// Readers that get nothing.
		queueIsShared, oneReaderOnly, nothingKept,
		// Repeats.
		notDurable, notYetCommitted, partitionMoved, noGroup,
		// Broken order.
		retryOvertaken, requeuedAtTheBack, retryJoinsTheBack, competingConsumers, setAsidePassed, noKeyNoOrder,
		noOrderPromised,
		// Long waits.
		sessionTimeout, waitsForTimeout, waitsForStallCheck, neverAnswered,
		// Idle consumers.
		tooFewPartitions, tooFewKeys, partitionBacklog, memberPerPartition, wholeBatch, largePrefetch, randomMember,
		oneAtATimeInGroup, roundTrips,
	}
}
