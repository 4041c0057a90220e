package regkit;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jacoco.agent.rt.RT;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.data.ExecutionData;
import org.jacoco.core.tools.ExecFileLoader;
import org.jacoco.report.IReportVisitor;
import org.jacoco.report.MultiSourceFileLocator;
import org.jacoco.report.xml.XMLFormatter;

/**
 * Writes a JaCoCo XML report for each test into the folder {@code regkit.coverage}, on the classes
 * in the folder {@code regkit.classes}. The JaCoCo agent must be attached, and tests must run one
 * at a time.
 */
final class TestCoverage {
  private final Path folder = Path.of(System.getProperty("regkit.coverage"));
  private final Path classes = Path.of(System.getProperty("regkit.classes", "target/classes"));

  /** A test with a data provider runs several times in a row, and its coverage adds up. */
  private String currentTest = "";

  private ExecFileLoader executed = new ExecFileLoader();

  /** Passes what ran since the last test on to the agent's own file, which so stays complete. */
  void start() {
    try {
      RT.getAgent().dump(true);
    } catch (IOException error) {
      throw new UncheckedIOException("cannot write the agent's coverage file", error);
    }
  }

  void finish(String test) {
    if (!test.equals(currentTest)) {
      currentTest = test;
      executed = new ExecFileLoader();
    }
    try {
      executed.load(new ByteArrayInputStream(RT.getAgent().getExecutionData(false)));
      write(test, analyze());
    } catch (IOException error) {
      throw new UncheckedIOException("cannot write the coverage of " + test, error);
    }
  }

  private CoverageBuilder analyze() throws IOException {
    CoverageBuilder coverage = new CoverageBuilder();
    Analyzer analyzer = new Analyzer(executed.getExecutionDataStore(), coverage);
    for (ExecutionData data : executed.getExecutionDataStore().getContents()) {
      Path file = classes.resolve(data.getName() + ".class");
      if (data.hasHits() && Files.exists(file)) {
        analyzer.analyzeAll(file.toFile());
      }
    }
    return coverage;
  }

  private void write(String test, CoverageBuilder coverage) throws IOException {
    Files.createDirectories(folder);
    try (OutputStream out = Files.newOutputStream(folder.resolve(test + ".xml"))) {
      IReportVisitor report = new XMLFormatter().createVisitor(out);
      report.visitInfo(
          executed.getSessionInfoStore().getInfos(), executed.getExecutionDataStore().getContents());
      report.visitBundle(coverage.getBundle(test), new MultiSourceFileLocator(4));
      report.visitEnd();
    }
  }
}
