package io.walhouse.source.nats;

import io.nats.client.Dispatcher;
import io.nats.client.Message;
import java.security.SecureRandom;
import java.time.Instant;

/** A plain subscription: the server sends each message once, whether or not there is room. */
final class CoreNatsReader implements SubjectReader {
  private final MessageBuffer buffer;
  private final MessageBuffer.Inbox inbox;
  private long serial = new SecureRandom().nextLong();

  CoreNatsReader(Dispatcher dispatcher, MessageBuffer buffer, MessageBuffer.Inbox inbox) {
    this.buffer = buffer;
    this.inbox = inbox;
    SubjectConfig subject = inbox.subject;
    if (subject.queue() == null) {
      dispatcher.subscribe(subject.name(), this::receive);
    } else {
      dispatcher.subscribe(subject.name(), subject.queue(), this::receive);
    }
  }

  private void receive(Message message) throws InterruptedException {
    Instant now = Instant.now();
    long nanos = now.getEpochSecond() * 1_000_000_000 + now.getNano();
    inbox.add(nanos, serial++, message.getSubject(), "", message.getData());
  }

  @Override
  public void settle(MessageBatch batch) {
    buffer.release(batch);
  }
}
