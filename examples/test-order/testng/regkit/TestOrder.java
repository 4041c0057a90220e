package regkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.testng.IInvokedMethod;
import org.testng.IInvokedMethodListener;
import org.testng.IMethodInstance;
import org.testng.IMethodInterceptor;
import org.testng.ITestContext;
import org.testng.ITestNGMethod;
import org.testng.ITestResult;
import org.testng.xml.XmlTest;

/**
 * A TestNG listener that follows the file of {@code test-order rank --testng}, named by the system
 * property {@code regkit.order}. With {@code regkit.coverage} it also writes each test's coverage.
 *
 * <p>A test that the file does not name runs first. What a test depends on runs before it, even if
 * the file leaves that out.
 */
public final class TestOrder implements IMethodInterceptor, IInvokedMethodListener {
  private static final int UNKNOWN = -1;
  private static final int LEFT_OUT = Integer.MAX_VALUE;

  private final TestCoverage coverage =
      System.getProperty("regkit.coverage") == null ? null : new TestCoverage();

  @Override
  public List<IMethodInstance> intercept(List<IMethodInstance> methods, ITestContext context) {
    String file = System.getProperty("regkit.order", "");
    if (file.isEmpty()) {
      return methods;
    }
    Map<String, Integer> places = readPlaces(Path.of(file));
    List<IMethodInstance> wanted = new ArrayList<>(methods);
    wanted.removeIf(method -> places.getOrDefault(id(method.getMethod()), UNKNOWN) == LEFT_OUT);
    wanted.sort(Comparator.comparing(method -> places.getOrDefault(id(method.getMethod()), UNKNOWN)));

    List<IMethodInstance> order = new ArrayList<>();
    Set<IMethodInstance> visited = new HashSet<>();
    wanted.forEach(method -> addAfterDependencies(method, methods, visited, order));
    for (int place = 0; place < order.size(); place++) {
      order.get(place).getMethod().setPriority(place);
    }
    stopKeepingClassesTogether(context.getCurrentXmlTest());
    return order;
  }

  @Override
  public void beforeInvocation(IInvokedMethod method, ITestResult result) {
    if (coverage != null && method.isTestMethod()) {
      coverage.start();
    }
  }

  @Override
  public void afterInvocation(IInvokedMethod method, ITestResult result) {
    if (coverage != null && method.isTestMethod()) {
      coverage.finish(id(method.getTestMethod()));
    }
  }

  private static String id(ITestNGMethod method) {
    return method.getTestClass().getName() + "#" + method.getMethodName();
  }

  /** Surefire reports each set of parameters apart. A method takes the earliest place of them. */
  private static Map<String, Integer> readPlaces(Path file) {
    Map<String, Integer> places = new HashMap<>();
    try {
      List<String> lines = Files.readAllLines(file);
      for (int place = 0; place < lines.size(); place++) {
        String id = lines.get(place).replaceFirst("^(run|skip) ", "").replaceFirst("[\\[(].*", "");
        places.merge(id, lines.get(place).startsWith("skip ") ? LEFT_OUT : place, Math::min);
      }
    } catch (IOException error) {
      throw new UncheckedIOException("cannot read the test order " + file, error);
    }
    return places;
  }

  private static void addAfterDependencies(
      IMethodInstance method,
      List<IMethodInstance> all,
      Set<IMethodInstance> visited,
      List<IMethodInstance> order) {
    if (visited.add(method)) {
      ITestNGMethod own = method.getMethod();
      int needs = own.getMethodsDependedUpon().length + own.getGroupsDependedUpon().length;
      for (IMethodInstance other : needs == 0 ? List.<IMethodInstance>of() : all) {
        if (dependsOn(own, other.getMethod())) {
          addAfterDependencies(other, all, visited, order);
        }
      }
      order.add(method);
    }
  }

  /** TestNG takes the names of methods and groups as patterns. */
  private static boolean dependsOn(ITestNGMethod method, ITestNGMethod other) {
    for (String pattern : method.getMethodsDependedUpon()) {
      int dot = pattern.lastIndexOf('.');
      Class<?> own = method.getRealClass();
      Class<?> theirs = other.getRealClass();
      boolean isRelated = theirs.isAssignableFrom(own) || own.isAssignableFrom(theirs);
      if ((isRelated && other.getMethodName().equals(pattern.substring(dot + 1)))
          || id(other).replace('#', '.').matches(pattern.replace("$", "\\$"))) {
        return true;
      }
    }
    for (String pattern : method.getGroupsDependedUpon()) {
      if (Arrays.stream(other.getGroups()).anyMatch(group -> group.matches(pattern))) {
        return true;
      }
    }
    return false;
  }

  /** The setter takes a string in older releases of TestNG, and a Boolean in newer ones. */
  private static void stopKeepingClassesTogether(XmlTest test) {
    try {
      Class<?> type = XmlTest.class.getMethod("getPreserveOrder").getReturnType();
      Method setter = XmlTest.class.getMethod("setPreserveOrder", type);
      setter.invoke(test, type == String.class ? "false" : Boolean.FALSE);
    } catch (ReflectiveOperationException error) {
      throw new IllegalStateException("cannot turn preserve-order off", error);
    }
  }
}
