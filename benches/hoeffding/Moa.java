import com.yahoo.labs.samoa.instances.Instance;
import java.util.ArrayList;
import java.util.List;
import moa.classifiers.Classifier;
import moa.options.ClassOption;
import moa.streams.ArffFileStream;
import moa.tasks.MainTask;

/**
 * MOA's side of the comparison. "task TASK" runs one of MOA's tasks. "time LEARNER FILE PASSES"
 * tests and then trains on an ARFF file held in memory, and prints the accuracy and the seconds of
 * the fastest pass.
 */
public class Moa {
  public static void main(String[] args) throws Exception {
    if (args[0].equals("task")) {
      MainTask task = (MainTask) ClassOption.cliStringToObject(args[1], MainTask.class, null);
      task.prepareForUse();
      task.doTask();
      return;
    }
    ArffFileStream stream = new ArffFileStream(args[2], -1);
    List<Instance> rows = new ArrayList<>();
    while (stream.hasMoreInstances()) {
      rows.add(stream.nextInstance().getData());
    }
    double seconds = Double.POSITIVE_INFINITY;
    int right = 0;
    for (int pass = 0; pass < Integer.parseInt(args[3]); pass++) {
      Classifier learner = (Classifier) ClassOption.cliStringToObject(args[1], Classifier.class, null);
      learner.setModelContext(stream.getHeader());
      learner.prepareForUse();
      right = 0;
      long start = System.nanoTime();
      for (Instance row : rows) {
        right += learner.correctlyClassifies(row) ? 1 : 0;
        learner.trainOnInstance(row);
      }
      seconds = Math.min(seconds, (System.nanoTime() - start) / 1e9);
    }
    System.out.println((double) right / rows.size() + " " + seconds);
    // The forest's thread pool would keep the process alive.
    System.exit(0);
  }
}
