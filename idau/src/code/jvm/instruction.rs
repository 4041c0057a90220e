//! The JVM's two hundred opcodes, reduced to a few kinds. Sizes are in words of the operand stack.

use noak::reader::attributes::RawInstruction;
use smallvec::{SmallVec, smallvec};

use super::Defect;
use super::pool::{Pool, Reference};
use crate::code::{Member, Operation, Text};

/// Classes whose methods say by their names whether they change the receiver.
const CONTAINERS: &[&str] =
    &["java.util.", "java.lang.StringBu", "java.lang.ThreadLocal", "scala.collection.mutable."];
/// How the names of those methods start.
const MUTATORS: &str = "add append clear compareAnd compute decrement delete drain getAnd \
    increment insert lazySet merge offer poll pop push put remove replace retain set sort take \
    update $plus$eq $plus$plus$eq $minus$eq";

type Offsets = SmallVec<[i32; 4]>;

pub(super) enum Instruction {
    Constant(Text, usize),
    Null,
    /// A slot, and the size of its value.
    Load(u16, usize),
    Store(u16, usize),
    Increment(u16, i32),
    Get {
        field: Reference,
        has_object: bool,
    },
    Put {
        field: Reference,
        has_object: bool,
    },
    /// With `mutates`, it changes the contents of its first operand.
    Evaluate {
        operation: Operation,
        takes: usize,
        yields: usize,
        mutates: bool,
    },
    /// Takes so many words, and puts back those at these places among them.
    Shuffle(usize, &'static [usize]),
    /// `offsets` count from the instruction. A return has none.
    Jump {
        operation: Operation,
        takes: usize,
        offsets: Offsets,
        falls_through: bool,
    },
    /// `jsr`, with which compilers before Java 6 shared the code of a `finally`.
    EnterSubroutine(i32),
    /// `ret`, by the address in this slot.
    LeaveSubroutine(u16),
}

pub(super) fn decode<'a>(
    raw: RawInstruction<'a>,
    address: u32,
    code: &[u8],
    pool: &mut Pool<'_, 'a>,
) -> Result<Instruction, Defect> {
    use Instruction::{Constant, Increment, Load, Shuffle, Store};
    use RawInstruction::*;
    Ok(match raw {
        AConstNull => Instruction::Null,
        IConstM1 => Constant("-1".into(), 1),
        IConst0 | FConst0 => Constant("0".into(), 1),
        IConst1 | FConst1 => Constant("1".into(), 1),
        IConst2 | FConst2 => Constant("2".into(), 1),
        IConst3 => Constant("3".into(), 1),
        IConst4 => Constant("4".into(), 1),
        IConst5 => Constant("5".into(), 1),
        LConst0 | DConst0 => Constant("0".into(), 2),
        LConst1 | DConst1 => Constant("1".into(), 2),
        BIPush { value } => Constant(value.to_string().into(), 1),
        SIPush { value } => Constant(value.to_string().into(), 1),
        LdC { index } | LdCW { index } => Constant(pool.constant(index)?.into(), 1),
        LdC2W { index } => Constant(pool.constant(index)?.into(), 2),

        ALoad { index } | ILoad { index } | FLoad { index } => Load(index.into(), 1),
        ALoadW { index } | ILoadW { index } | FLoadW { index } => Load(index, 1),
        ALoad0 | ILoad0 | FLoad0 => Load(0, 1),
        ALoad1 | ILoad1 | FLoad1 => Load(1, 1),
        ALoad2 | ILoad2 | FLoad2 => Load(2, 1),
        ALoad3 | ILoad3 | FLoad3 => Load(3, 1),
        LLoad { index } | DLoad { index } => Load(index.into(), 2),
        LLoadW { index } | DLoadW { index } => Load(index, 2),
        LLoad0 | DLoad0 => Load(0, 2),
        LLoad1 | DLoad1 => Load(1, 2),
        LLoad2 | DLoad2 => Load(2, 2),
        LLoad3 | DLoad3 => Load(3, 2),
        AStore { index } | IStore { index } | FStore { index } => Store(index.into(), 1),
        AStoreW { index } | IStoreW { index } | FStoreW { index } => Store(index, 1),
        AStore0 | IStore0 | FStore0 => Store(0, 1),
        AStore1 | IStore1 | FStore1 => Store(1, 1),
        AStore2 | IStore2 | FStore2 => Store(2, 1),
        AStore3 | IStore3 | FStore3 => Store(3, 1),
        LStore { index } | DStore { index } => Store(index.into(), 2),
        LStoreW { index } | DStoreW { index } => Store(index, 2),
        LStore0 | DStore0 => Store(0, 2),
        LStore1 | DStore1 => Store(1, 2),
        LStore2 | DStore2 => Store(2, 2),
        LStore3 | DStore3 => Store(3, 2),
        IInc { index, value } => Increment(index.into(), value.into()),
        IIncW { index, value } => Increment(index, value.into()),

        GetField { index } | GetStatic { index } => Instruction::Get {
            field: pool.reference(index)?,
            has_object: matches!(raw, GetField { .. }),
        },
        PutField { index } | PutStatic { index } => Instruction::Put {
            field: pool.reference(index)?,
            has_object: matches!(raw, PutField { .. }),
        },
        AALoad | BALoad | CALoad | FALoad | IALoad | SALoad => compute("element", 2, 1),
        DALoad | LALoad => compute("element", 2, 2),
        AAStore | BAStore | CAStore | FAStore | IAStore | SAStore => set_element(3),
        DAStore | LAStore => set_element(4),
        ArrayLength => compute("length", 1, 1),

        Nop => Shuffle(0, &[]),
        Pop => Shuffle(1, &[]),
        Pop2 => Shuffle(2, &[]),
        Dup => Shuffle(1, &[0, 0]),
        DupX1 => Shuffle(2, &[1, 0, 1]),
        DupX2 => Shuffle(3, &[2, 0, 1, 2]),
        Dup2 => Shuffle(2, &[0, 1, 0, 1]),
        Dup2X1 => Shuffle(3, &[1, 2, 0, 1, 2]),
        Dup2X2 => Shuffle(4, &[2, 3, 0, 1, 2, 3]),
        Swap => Shuffle(2, &[1, 0]),

        IAdd | FAdd => compute("+", 2, 1),
        LAdd | DAdd => compute("+", 4, 2),
        ISub | FSub => compute("-", 2, 1),
        LSub | DSub => compute("-", 4, 2),
        IMul | FMul => compute("*", 2, 1),
        LMul | DMul => compute("*", 4, 2),
        IDiv | FDiv => compute("/", 2, 1),
        LDiv | DDiv => compute("/", 4, 2),
        IRem | FRem => compute("%", 2, 1),
        LRem | DRem => compute("%", 4, 2),
        IAnd => compute("&", 2, 1),
        LAnd => compute("&", 4, 2),
        IOr => compute("|", 2, 1),
        LOr => compute("|", 4, 2),
        IXor => compute("^", 2, 1),
        LXor => compute("^", 4, 2),
        IShL => compute("<<", 2, 1),
        LShL => compute("<<", 3, 2),
        IShR => compute(">>", 2, 1),
        LShR => compute(">>", 3, 2),
        IUShR => compute(">>>", 2, 1),
        LUShR => compute(">>>", 3, 2),
        INeg | FNeg => compute("-", 1, 1),
        LNeg | DNeg => compute("-", 2, 2),
        FCmpL => compute("compare", 2, 1),
        FCmpG => compute("compare, NaN above", 2, 1),
        LCmp | DCmpL => compute("compare", 4, 1),
        DCmpG => compute("compare, NaN above", 4, 1),

        I2B => compute("(byte)", 1, 1),
        I2C => compute("(char)", 1, 1),
        I2S => compute("(short)", 1, 1),
        F2I => compute("(int)", 1, 1),
        D2I | L2I => compute("(int)", 2, 1),
        I2F => compute("(float)", 1, 1),
        D2F | L2F => compute("(float)", 2, 1),
        F2L | I2L => compute("(long)", 1, 2),
        D2L => compute("(long)", 2, 2),
        F2D | I2D => compute("(double)", 1, 2),
        L2D => compute("(double)", 2, 2),
        CheckCast { index } => compute(format!("({})", pool.class(index)?), 1, 1),
        InstanceOf { index } => compute(format!("is {}", pool.class(index)?), 1, 1),
        MonitorEnter => compute("lock", 1, 0),
        MonitorExit => compute("unlock", 1, 0),

        New { index } => allocate(pool.class(index)?.to_string(), 0),
        NewArray { atype } => allocate(format!("{atype:?}[]").to_lowercase(), 1),
        ANewArray { index } => allocate(format!("{}[]", pool.class(index)?), 1),
        MultiANewArray { index, dimensions } => {
            allocate(pool.class(index)?.to_string(), dimensions.into())
        }

        InvokeStatic { index } => call(pool.reference(index)?, 0, false),
        InvokeSpecial { index } => call(pool.reference(index)?, 1, false),
        InvokeVirtual { index } => call(pool.reference(index)?, 1, true),
        InvokeInterface { index, .. } => call(pool.reference(index)?, 1, true),
        InvokeDynamic { index } => {
            let Reference { takes, yields, .. } = pool.reference(index)?;
            evaluate(pool.call_site(index)?, takes, yields)
        }

        IfEq { offset } => branch("== 0", 1, offset),
        IfICmpEq { offset } | IfACmpEq { offset } => branch("==", 2, offset),
        IfNe { offset } => branch("!= 0", 1, offset),
        IfICmpNe { offset } | IfACmpNe { offset } => branch("!=", 2, offset),
        IfLt { offset } => branch("< 0", 1, offset),
        IfICmpLt { offset } => branch("<", 2, offset),
        IfLe { offset } => branch("<= 0", 1, offset),
        IfICmpLe { offset } => branch("<=", 2, offset),
        IfGt { offset } => branch("> 0", 1, offset),
        IfICmpGt { offset } => branch(">", 2, offset),
        IfGe { offset } => branch(">= 0", 1, offset),
        IfICmpGe { offset } => branch(">=", 2, offset),
        IfNull { offset } => branch("== null", 1, offset),
        IfNonNull { offset } => branch("!= null", 1, offset),
        Goto { offset } => jump("goto", 0, smallvec![offset.into()]),
        GotoW { offset } => jump("goto", 0, smallvec![offset]),
        LookupSwitch(table) => {
            switch(table.pairs().map(|case| (case.key(), case.offset())), table.default_offset())
        }
        TableSwitch(table) => {
            let cases = (table.low()..=table.high()).zip(table_offsets(address, code));
            switch(cases, table.default_offset())
        }
        Return => jump("return", 0, Offsets::new()),
        AReturn | FReturn | IReturn => jump("return", 1, Offsets::new()),
        DReturn | LReturn => jump("return", 2, Offsets::new()),
        AThrow => jump("throw", 1, Offsets::new()),
        JSr { offset } => Instruction::EnterSubroutine(offset.into()),
        JSrW { offset } => Instruction::EnterSubroutine(offset),
        Ret { index } => Instruction::LeaveSubroutine(index.into()),
        RetW { index } => Instruction::LeaveSubroutine(index),
    })
}

fn evaluate(operation: Operation, takes: usize, yields: usize) -> Instruction {
    Instruction::Evaluate { operation, takes, yields, mutates: false }
}

fn compute(operator: impl Into<Text>, takes: usize, yields: usize) -> Instruction {
    evaluate(Operation::Compute(operator.into()), takes, yields)
}

fn allocate(kind: String, dimensions: usize) -> Instruction {
    evaluate(Operation::Allocate(kind.into()), dimensions, 1)
}

fn set_element(takes: usize) -> Instruction {
    let operation = Operation::Compute("set element".into());
    Instruction::Evaluate { operation, takes, yields: 0, mutates: true }
}

fn call(method: Reference, receivers: usize, dynamic: bool) -> Instruction {
    let Reference { member: callee, takes, yields } = method;
    let mutates = dynamic && is_mutator(&callee);
    let operation = Operation::Call { callee, dynamic };
    Instruction::Evaluate { operation, takes: receivers + takes, yields, mutates }
}

fn is_mutator(method: &Member) -> bool {
    CONTAINERS.iter().any(|prefix| method.owner.starts_with(prefix))
        && MUTATORS.split(' ').any(|prefix| method.name.starts_with(prefix))
}

fn branch(test: &'static str, takes: usize, offset: i16) -> Instruction {
    let operation = Operation::If(test.into());
    Instruction::Jump { operation, takes, offsets: smallvec![offset.into()], falls_through: true }
}

fn jump(kind: impl Into<Text>, takes: usize, offsets: Offsets) -> Instruction {
    let operation = Operation::Jump(kind.into());
    Instruction::Jump { operation, takes, offsets, falls_through: false }
}

/// Groups the keys by where they lead, so that the text tells two different switches apart.
fn switch(cases: impl Iterator<Item = (i32, i32)>, default: i32) -> Instruction {
    let mut keys = indexmap::IndexMap::<i32, Vec<i32>>::new();
    for (key, offset) in cases.filter(|&(_, offset)| offset != default) {
        keys.entry(offset).or_default().push(key);
    }
    let test = format!("switch {:?}", keys.values());
    jump(test, 1, keys.into_keys().chain([default]).collect())
}

/// The offsets of a `tableswitch`, which follow its padding, default and two bounds. The parser's
/// own iterator overflows where the last key is `i32::MAX`.
fn table_offsets(address: u32, code: &[u8]) -> impl Iterator<Item = i32> {
    let (words, _) = code.as_chunks();
    words.iter().skip(address as usize / 4 + 4).map(|&word| i32::from_be_bytes(word))
}
