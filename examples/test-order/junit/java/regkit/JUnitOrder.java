package regkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.ClassOrdererContext;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Runs JUnit 5 classes as the file of {@code test-order rank --junit} says. The environment variable
 * {@code REGKIT_ORDER} names that file; without it, this class changes nothing.
 */
public final class JUnitOrder implements ClassOrderer, ExecutionCondition {
  private static final int UNKNOWN = 0;
  private static final int LEFT_OUT = Integer.MAX_VALUE;
  private static final Map<String, Integer> PLACES = read(System.getenv("REGKIT_ORDER"));

  /** JUnit calls this. */
  public JUnitOrder() {}

  @Override
  public void orderClasses(ClassOrdererContext context) {
    context.getClassDescriptors().sort(Comparator.comparingInt(it -> place(it.getTestClass())));
  }

  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    return context.getTestClass().map(JUnitOrder::place).orElse(UNKNOWN) == LEFT_OUT
        ? ConditionEvaluationResult.disabled("left out by test-order")
        : ConditionEvaluationResult.enabled("selected by test-order, or new to it");
  }

  /** A nested class goes with its outer one. */
  private static int place(Class<?> tests) {
    return PLACES.getOrDefault(tests.getName().split("\\$")[0], UNKNOWN);
  }

  private static Map<String, Integer> read(String path) {
    Map<String, Integer> places = new HashMap<>();
    if (path == null || path.isEmpty()) {
      return places;
    }
    try {
      for (String line : Files.readAllLines(Paths.get(path))) {
        String name = line.substring(line.indexOf(' ') + 1);
        places.put(name, line.startsWith("skip ") ? LEFT_OUT : places.size() + 1);
      }
    } catch (IOException error) {
      throw new UncheckedIOException("cannot read REGKIT_ORDER, " + path, error);
    }
    return places;
  }
}
