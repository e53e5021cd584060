package io.walhouse.standalone.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ActionableException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads a small file of settings or secrets. Messages never quote its text. */
final class TextFile {

  private static final int MAX_BYTES = 1 << 20;

  private TextFile() {}

  /** The text without a byte order mark. {@code subject} names the file in a message. */
  static String read(String subject, Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw new ActionableException(
            subject + " is larger than 1 MiB.", "Check that it is the right file.");
      }
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      if (text.contains("\0")) {
        throw new CharacterCodingException();
      }
      return text.replaceFirst("^\uFEFF+", "");
    } catch (CharacterCodingException e) {
      throw new ActionableException(subject + " is not UTF-8 text.", "Save it as UTF-8.");
    } catch (NoSuchFileException e) {
      throw new ActionableException(subject + " does not exist.", "Correct its path.");
    } catch (IOException e) {
      throw new ActionableException(
          subject + " cannot be read.", "Make it a file that this user may read.");
    }
  }
}
